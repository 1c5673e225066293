import { expect, onTestFinished, test, vi } from 'vitest';
import { ExpiryWatch } from '../../server/access/link-expiry.js';
import { openDatabase } from '../../server/store/sqlite/database.js';
import { experimentMigrations } from '../../server/store/sqlite/migrations/experiments.js';
import { accessStore } from '../../server/store/sql/review/access.js';
import { sqliteConnection } from '../../server/store/sqlite/driver.js';
import { reviewMigrations } from '../../server/store/sqlite/migrations/review.js';

const DAY_MS = 86_400_000;

test('each link is reported once, at the moment that it expires, however far off that is', async () => {
  vi.useFakeTimers();
  const runs = [
    "CREATE TABLE runs (id TEXT PRIMARY KEY, experiment_id TEXT); INSERT INTO runs (id) VALUES ('soon'), ('late')",
  ];
  const db = openDatabase(':memory:', { runs, review: reviewMigrations, experiments: experimentMigrations });
  const store = accessStore(sqliteConnection(db));
  const expired: string[] = [];
  const watch = new ExpiryWatch({ store, onExpired: ({ runId }) => expired.push(runId!) });
  onTestFinished(() => void [watch.close(), db.close(), vi.useRealTimers()]);

  for (const [runId, lifetime] of Object.entries({ late: 40 * DAY_MS, soon: 5000 })) {
    const expiresAt = new Date(Date.now() + lifetime).toISOString();
    await store.addLink(
      {
        id: runId,
        runId,
        experimentId: null,
        role: 'viewer',
        createdBy: 'owner',
        createdAt: '',
        expiresAt,
        revokedAt: null,
      },
      runId,
    );
    await watch.check();
  }
  await vi.advanceTimersByTimeAsync(4999);
  expect(expired).toEqual([]);
  await vi.advanceTimersByTimeAsync(1);
  expect(expired).toEqual(['soon']);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(expired).toEqual(['soon']);
  // As when a laptop wakes: the clock has moved, and the timers have not.
  vi.setSystemTime(Date.now() + 40 * DAY_MS);
  await vi.advanceTimersByTimeAsync(30_000);
  expect(expired).toEqual(['soon', 'late']);
});
