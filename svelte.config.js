import adapter from '@sveltejs/adapter-static';

/** @type {import('@sveltejs/kit').Config} */
export default {
  // SvelteKit's own generated code draws a warning that nobody here can act on.
  compilerOptions: { warningFilter: ({ filename }) => !filename?.includes('.svelte-kit') },
  kit: {
    adapter: adapter({ pages: 'dist/pages', fallback: 'index.html', precompress: false }),
    // Pages show text from traces and agents, so nothing may load from anywhere else.
    csp: {
      mode: 'hash',
      directives: {
        'default-src': ['none'],
        'script-src': ['self'],
        'style-src': ['self', 'unsafe-inline'],
        'img-src': ['self', 'data:', 'blob:'],
        'font-src': ['self'],
        'connect-src': ['self'],
        'base-uri': ['none'],
        'form-action': ['self'],
      },
    },
  },
};
