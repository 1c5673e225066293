// The least that a durable receiver can do: decode a request, and commit its raw rows in one transaction.
// Its argument is a SQLite file or a PostgreSQL URL.
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { listen } from '../../../server/util/listen.js';
import { decodePayload } from '../../../server/ingest/otlp/decode/index.js';
import { postgresConnection } from '../../../server/store/postgres/driver.js';
import { openDatabase } from '../../../server/store/sqlite/database.js';
import { sqliteConnection } from '../../../server/store/sqlite/driver.js';

const place = process.argv[2];
const sql = place.startsWith('postgres:')
  ? postgresConnection(place)
  : sqliteConnection(openDatabase(place, {}));
await sql.run(`CREATE TABLE spans (trace_id TEXT, span_id TEXT, parent_span_id TEXT, name TEXT,
  start_time TEXT, end_time TEXT, attributes TEXT, PRIMARY KEY (trace_id, span_id))`);

const server = createServer(async (request, response) => {
  const body = await buffer(request);
  const { spans } = decodePayload({ signal: 'traces', encoding: 'protobuf', gzip: false, body }).batch;
  const rows = spans.map((span) => [
    span.trace_id,
    span.span_id,
    span.parent_span_id,
    span.name,
    span.start_time_unix_nano,
    span.end_time_unix_nano,
    JSON.stringify(span.attributes),
  ]);
  await sql.insert('spans', rows, 'DO NOTHING');
  response.end();
});
process.on('disconnect', () => void sql.close().then(() => process.exit()));
process.send!(`http://127.0.0.1:${await listen(server, '127.0.0.1', 0, 'another run')}`);
