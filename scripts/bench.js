import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build, ROOT, run } from './setup.js';

// Each file in this folder is a benchmark, which its opening comment describes.
const FOLDER = join(ROOT, 'tests/bench');
const names = readdirSync(FOLDER).flatMap((file) => (file.endsWith('.ts') ? file.slice(0, -3) : []));
const fileOf = (name) => join(FOLDER, `${name}.ts`);

function describe(name) {
  const [comment] = /^(?:\/\/.*\n)*/.exec(readFileSync(fileOf(name), 'utf8'));
  return `${name}\n${comment.replace(/^\/\//gm, '   ')}`;
}

const [name, ...options] = process.argv.slice(2);
if (!names.includes(name) || options.includes('--help')) {
  const shown = names.includes(name) ? [name] : names;
  console.log(`Usage: npm run bench -- <name> [options]\n\n${shown.map(describe).join('\n')}`);
  process.exit(name === undefined || process.argv.includes('--help') ? 0 : 2);
}

build();
run(process.execPath, ['--import', 'tsx', fileOf(name), ...options]);
