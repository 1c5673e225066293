import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';

const CLIENT = new URL('../../../server/store/sql/telemetry/worker-client.ts', import.meta.url);

/** What a call is told when the worker runs `code`. The heap's limit is the process's, so this starts one. */
function errorAfter(code: string) {
  const module = `data:text/javascript,${encodeURIComponent(code)}`;
  const script = `const { WorkerClient } = await import('${CLIENT}');
    const client = new WorkerClient({ module: new URL(${JSON.stringify(module)}), data: () => null });
    await client.call('anything').catch(({ kind, message }) => console.log(kind, message));`;
  const args = ['--max-old-space-size=64', '--import', 'tsx', '--input-type=module', '-e', script];
  return execFileSync(process.execPath, args, { encoding: 'utf8', stdio: 'pipe' });
}

test('a worker that runs out of memory says so, and how to give it more', () => {
  expect(errorAfter('for (const kept = []; ; ) kept.push({ at: kept.length })')).toMatch(
    /unavailable .*ran out of memory.*--max-old-space-size/,
  );
  expect(errorAfter('throw new Error("Something else")')).toContain(
    'unavailable The telemetry worker stopped',
  );
});
