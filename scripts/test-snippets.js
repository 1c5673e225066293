// Usage: npm run test:snippets -- [NAME…], where a name is a guide's `with` in the Connect page's address.
import { install, tool } from './setup.js';
import { AGENTS_FOLDER } from './test-agent-packages.js';

install();
tool(['vitest', 'run', '--project', 'snippets'], {
  LOCKSTEP_TEST_AGENTS: AGENTS_FOLDER,
  LOCKSTEP_TEST_SNIPPETS: process.argv.slice(2).join(','),
});
