import { build, install, tool } from './setup.js';

const sources = process.argv.length > 2 ? process.argv.slice(2) : ['pack', 'git'];
if (!sources.every((source) => source === 'pack' || source === 'git')) {
  console.error('Usage: npm run test:package -- [pack] [git]');
  process.exit(2);
}

install();
build();
tool(['vitest', 'run', '--project', 'package'], { LOCKSTEP_PACKAGE_SOURCES: sources.join(',') });
