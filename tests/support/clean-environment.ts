import { GATEWAY_VARIABLES } from '../../server/agents/gateway/routes.js';
import { CLOUD_VARIABLES, VENDORS } from '../../server/providers/catalogue.js';

// No test may reach a real provider, whatever keys the person running it has set.
for (const { keyVariables, urlVariable } of Object.values(VENDORS)) {
  for (const name of [...keyVariables, urlVariable]) delete process.env[name];
}
for (const name of [...CLOUD_VARIABLES, ...GATEWAY_VARIABLES]) delete process.env[name];
// Nor may a test reach the databases of a real server.
for (const name of ['LOCKSTEP_DATABASE_URL', 'LOCKSTEP_REDIS_URL']) delete process.env[name];
