import { afterAll, expect, test } from 'vitest';
import { encodeRequests, post } from '../bench/support/otlp-client.js';
import { apiClient, startTestServer } from '../support/server.js';
import { conversation } from '../support/telemetry-records.js';

const server = await startTestServer();
afterAll(() => server.dispose());

test('readiness needs no token', async () => {
  expect(await apiClient(server.url).get('/readyz')).toMatchObject({ ready: true });
});

test('a read key scrapes what was accepted, refused and requested, without any id', async () => {
  const { token } = await server.api.post('/api/keys', { name: 'Prometheus', scope: 'read' });
  const scrape = () => apiClient(server.url, token).request('GET', '/metrics');
  expect((await scrape()).headers.get('content-type')).toMatch(/^text\/plain;.*version=0\.0\.4/);

  const spans = conversation('private-id', ['Hello', 'Again']);
  await post(server.otlpUrl, encodeRequests(spans));
  await expect(post(server.otlpUrl, [{ body: Buffer.from('not protobuf'), spans: 0 }])).rejects.toThrow(
    '400',
  );
  await server.api.request('GET', '/api/comparison-run/private-id');
  await server.api.request('GET', '/api/private-id');

  const { text } = await scrape();
  expect(text.split('\n')).toEqual(
    expect.arrayContaining([
      `lockstep_ingest_records_total{signal="spans"} ${spans.length}`,
      'lockstep_ingest_refusals_total{status="400"} 1',
      'lockstep_stored{kind="sessions"} 1',
      'lockstep_http_request_duration_seconds_count{method="GET",route="/api/comparison-run/:runId",status="404"} 1',
      expect.stringMatching(/^process_resident_memory_bytes \d+$/),
    ]),
  );
  expect(text).not.toContain('private-id');
});
