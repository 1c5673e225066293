import js from '@eslint/js';
import svelte from 'eslint-plugin-svelte';
import globals from 'globals';
import ts from 'typescript-eslint';

/** Imports run one way: files in `folders` may not import from any of `above`. */
const layer = (folders, above) => ({
  files: folders.map((folder) => `${folder}/**`),
  rules: {
    'no-restricted-imports': [
      'error',
      { patterns: [{ regex: `^(\\.\\./|\\$lib/)+(${above.join('|')})`, message: 'Imports run one way.' }] },
    ],
  },
});

const EDGE = ['cli/', 'http/', 'live/', 'app\\.js'];
const FEATURES = ['replay/', 'review/', 'analysis/', 'experiments/', 'otlp/'];
const PAGES = ['routes/', 'features/'];

export default ts.config(
  { ignores: ['dist', '.svelte-kit', '.lockstep*', 'test-results', 'tests/fixtures'] },
  js.configs.recommended,
  ts.configs.recommended,
  svelte.configs.recommended,
  {
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
    rules: {
      eqeqeq: ['error', 'always', { null: 'ignore' }],
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
      // The pages are always served from the root, so links need no base path.
      'svelte/no-navigation-without-resolve': 'off',
    },
  },
  { files: ['**/*.svelte', '**/*.svelte.ts'], languageOptions: { parserOptions: { parser: ts.parser } } },
  {
    files: ['server/**/*.ts'],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/no-floating-promises': 'error',
      '@typescript-eslint/no-misused-promises': 'error',
      '@typescript-eslint/explicit-module-boundary-types': 'error',
    },
  },
  { files: ['tests/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
  layer(['server/replay', 'server/review', 'server/analysis', 'server/experiments', 'server/otlp'], EDGE),
  layer(['server/agents', 'server/store'], [...EDGE, ...FEATURES]),
  layer(['server/telemetry', 'server/common'], [...EDGE, ...FEATURES, 'agents/', 'store/']),
  layer(['src/lib/features'], ['routes/', 'server/']),
  layer(['src/lib/client', 'src/lib/ui'], [...PAGES, 'server/']),
  layer(['src/lib/protocol'], [...PAGES, 'client/', 'ui/', 'server/']),
);
