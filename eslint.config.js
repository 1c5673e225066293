import js from '@eslint/js';
import svelte from 'eslint-plugin-svelte';
import globals from 'globals';
import ts from 'typescript-eslint';
import { layersRule } from './scripts/layers.js';

export default ts.config(
  { ignores: ['dist', '.svelte-kit', '.lockstep*', 'test-results', 'tests/fixtures'] },
  js.configs.recommended,
  ts.configs.recommended,
  svelte.configs.recommended,
  {
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
    rules: {
      eqeqeq: ['error', 'always', { null: 'ignore' }],
      '@typescript-eslint/no-unused-vars': [
        'error',
        { argsIgnorePattern: '^_', varsIgnorePattern: '^_$', ignoreRestSiblings: true },
      ],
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
  // Each route keeps its inferred type, from which the pages' client is derived.
  { files: ['server/http/routes/**'], rules: { '@typescript-eslint/explicit-module-boundary-types': 'off' } },
  {
    files: ['server/**/*.ts', 'src/**/*.{ts,svelte}'],
    plugins: { lockstep: { rules: { layers: layersRule } } },
    rules: {
      'lockstep/layers': 'error',
      'no-restricted-syntax': [
        'error',
        { selector: '[accessibility="private"]', message: 'Write a private member as #name.' },
      ],
    },
  },
  { files: ['src/lib/client/route-types.ts'], rules: { 'lockstep/layers': 'off' } },
);
