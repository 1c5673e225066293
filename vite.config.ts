import { fileURLToPath } from 'node:url';
import { sveltekit } from '@sveltejs/kit/vite';
import { defineConfig, type Rolldown } from 'vite';

const api = { target: `http://127.0.0.1:${process.env.LOCKSTEP_DEV_API_PORT ?? 4000}`, ws: true };

/** Generic modules, which are small and which most pages share. */
const GENERIC =
  /node_modules[\\/](svelte|@sveltejs|@lucide)[\\/]|src[\\/]lib[\\/](client|domain|protocol|ui)[\\/](?![Mm]arkdown|browser-|styles)/;
const LAYOUT = /src[\\/]routes[\\/]\+layout\.svelte$/;
const RUN_PAGE = /run-page[\\/]RunLoader\.svelte$/;

/** Gathers the shared modules of a run's page, which a guest's link opens. Dozens of small files compress badly. */
function chunkOf(id: string, graph: Rolldown.ChunkingContext): string | null {
  const users = new Set([id]);
  for (const user of users)
    for (const importer of graph.getModuleInfo(user)?.importers ?? []) users.add(importer);
  const isUsedBy = (page: RegExp) => [...users].some((user) => page.test(user));
  return GENERIC.test(id) && (isUsedBy(LAYOUT) || isUsedBy(RUN_PAGE)) ? 'common' : null;
}

export default defineConfig({
  plugins: [sveltekit()],
  resolve: { alias: { entities: fileURLToPath(new URL('src/lib/ui/browser-entities.ts', import.meta.url)) } },
  build: { assetsInlineLimit: 0, rolldownOptions: { checks: { pluginTimings: false } } },
  environments: {
    client: {
      build: { rolldownOptions: { output: { codeSplitting: { groups: [{ name: chunkOf }] } } } },
    },
  },
  server: { proxy: { '/api': api, '/yjs': api, '/socket.io': api } },
});
