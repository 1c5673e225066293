import { join } from 'node:path';
import { install, tool } from './setup.js';
import { installProgram } from './test-agent-packages.js';

install();
tool(['vitest', 'run', '--project', 'docker'], {
  LOCKSTEP_TEST_NODE_BIN: installProgram('node', 'nodejs=22'),
  LOCKSTEP_TEST_COMPOSE: join(installProgram('compose', 'docker-compose'), 'docker-compose'),
});
