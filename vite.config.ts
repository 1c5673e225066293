import { sveltekit } from '@sveltejs/kit/vite';
import { defineConfig } from 'vite';

const api = { target: `http://127.0.0.1:${process.env.LOCKSTEP_DEV_API_PORT ?? 4000}`, ws: true };

export default defineConfig({
  plugins: [sveltekit()],
  build: { assetsInlineLimit: 0, rolldownOptions: { checks: { pluginTimings: false } } },
  server: { proxy: { '/api': api, '/yjs': api, '/socket.io': api } },
});
