import { startPostgres, startRedis } from './services.js';

/** Vitest's global set-up for running the integration tests on PostgreSQL and Redis. Each test server gets a database of its own. */
export default async function startSharedServices() {
  // Tests that cut the power to PostgreSQL start their own, so this one need not wait for the disk.
  const [postgres, redis] = await Promise.all([
    startPostgres({ fsync: 'off', max_connections: 400 }),
    startRedis(),
  ]);
  process.env.LOCKSTEP_TEST_DATABASE_URL = postgres.url;
  process.env.LOCKSTEP_TEST_REDIS_URL = redis.url;
  return async () => void (await Promise.all([postgres.dispose(), redis.dispose()]));
}
