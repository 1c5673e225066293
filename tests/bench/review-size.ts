// What a direct replay adds to review.db, and what is left once the run is deleted. The model is scripted.
//   npm run bench -- review-size [--short 15] [--long 150]
// Two arms play. Each message has about 1 kB of random words, and the screenshot is 85 kB of random bytes.
import { parseArgs } from 'node:util';
import { playLongReplay, reviewBytes } from '../support/long-replay.js';

const { values } = parseArgs({
  options: { short: { type: 'string', default: '15' }, long: { type: 'string', default: '150' } },
});
const megabytes = (bytes: number) => Number((bytes / 1e6).toFixed(2));

async function measure(turns: number, screenshotBytes = 0) {
  const { server, path, sent, emptyBytes, bytes } = await playLongReplay(turns, screenshotBytes);
  await server.api.delete(path);
  const left = reviewBytes(server.dataDir) - emptyBytes;
  await server.dispose();
  return {
    'requests sent, MB': megabytes(JSON.stringify(sent).length),
    'review.db, MB': megabytes(emptyBytes + bytes),
    'added, kB a turn': Math.round(bytes / turns / 1000),
    'after deleting, MB': megabytes(emptyBytes + left),
  };
}

console.table({
  [`${values.short} turns`]: await measure(Number(values.short)),
  [`${values.long} turns`]: await measure(Number(values.long)),
  [`${values.long} turns and a screenshot`]: await measure(Number(values.long), 85_000),
});
