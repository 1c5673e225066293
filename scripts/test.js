import { scriptsTogether, tool } from './setup.js';
import { prepareForTests, VITEST } from './test-setup.js';

await prepareForTests();
// Each keeps one core busy for minutes.
await scriptsTogether('lint', 'check');
const projects = ['unit', 'integration', 'capped'].flatMap((name) => ['--project', name]);
tool([...VITEST, ...projects]);
tool(['playwright', 'test', '--project', 'e2e']);
// On their own, so that no other test takes a port while its killed server is down.
tool(['playwright', 'test', '--project', 'survival']);
