import { dirname, relative, resolve, sep } from 'node:path';
import { ROOT } from './setup.js';

const under = (folder, layers) => layers.map((layer) => layer.map((name) => `${folder}/${name}`));

// Each row is a layer, lowest first. A folder may import only from earlier rows, so no ring can form.

const SHARED = under('src/lib', [['protocol'], ['domain']]);

const SERVER = under('server', [
  ['util'],
  ['redaction', 'cluster'],
  ['telemetry', 'settings'],
  ['store', 'providers'],
  ['leases', 'monitoring'],
  ['agents', 'ingest', 'access', 'example'],
  ['scores'],
  ['replay', 'settings/editor'],
  ['review'],
  ['analysis', 'inbox', 'datasets'],
  ['experiments'],
  ['deletion'],
  ['http', 'live'],
  ['mcp'],
  ['*'],
  ['cli'],
]);

const PAGES = under('src', [
  ['lib/client'],
  ['lib/ui'],
  ['lib/run'],
  ...under('lib/features', [
    ['checks', 'config-form', 'connect', 'conversation', 'members', 'presence', 'settings', 'shell'],
    ['datasets', 'scores'],
    ['analysis', 'notes', 'review', 'run-list', 'session-list'],
    ['inbox', 'overview', 'run-page', 'session-detail', 'trace'],
    ['experiments'],
  ]),
  ['routes'],
]);

const STACKS = [
  [...SHARED, ...SERVER],
  [...SHARED, ...PAGES],
];
const FOLDERS = STACKS.flat(2).sort((a, b) => b.length - a.length);

/** The innermost listed folder that holds a file. `server/*` stands for the files directly in `server`. */
const folderOf = (path) =>
  FOLDERS.find((folder) => path.startsWith(`${folder}/`) || folder === `${dirname(path)}/*`);

const rankIn = (stack, folder) => stack.findIndex((layer) => layer.includes(folder));

const isBelow = (lower, upper) =>
  STACKS.some((stack) => rankIn(stack, lower) >= 0 && rankIn(stack, lower) < rankIn(stack, upper));

const fromRoot = (path) => relative(ROOT, path).replaceAll(sep, '/');

/** The lint rule that holds imports to the layers. */
export const layersRule = {
  create(context) {
    const from = folderOf(fromRoot(context.filename));
    if (!from) {
      return {
        Program: (node) =>
          context.report({ node, message: 'Give this folder a layer in scripts/layers.js.' }),
      };
    }
    function check({ source }) {
      const name = source?.value ?? '';
      if (!/^(\.|\$lib\/)/.test(name)) return;
      const path = resolve(
        dirname(context.filename),
        name.replace(/^\$lib/, () => resolve(ROOT, 'src/lib')),
      );
      const to = folderOf(fromRoot(path));
      if (to === from || isBelow(to, from)) return;
      context.report({
        node: source,
        message: `${from} may not import ${to ?? name}. See scripts/layers.js.`,
      });
    }
    return {
      ImportDeclaration: check,
      ImportExpression: check,
      ExportAllDeclaration: check,
      ExportNamedDeclaration: check,
    };
  },
};
