// A small HTTP agent, which tests copy into a folder or a repository. It answers with the text of `answer.txt`.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const read = (name) => (existsSync(name) ? readFileSync(name, 'utf8').trim() : null);
// Read once, as code is, so that a stale process shows.
const answer = read(new URL('answer.txt', import.meta.url));
if (process.env.STARTS_FILE) appendFileSync(process.env.STARTS_FILE, `${process.pid}\n`);

async function askModel(message) {
  const tool = (name) => ({ type: 'function', function: { name, parameters: { type: 'object' } } });
  const response = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', authorization: `Bearer ${process.env.OPENAI_API_KEY}` },
    body: JSON.stringify({
      model: 'small',
      messages: [
        { role: 'system', content: 'You are a helpful agent.' },
        { role: 'user', content: message },
      ],
      tools: [tool('lookup')],
    }),
  });
  return (await response.json()).choices[0].message.content;
}

createServer(async (request, response) => {
  const { message } = request.method === 'POST' ? await json(request) : {};
  if (message === 'crash') {
    console.log(`Calling with ${process.env.SHOP_TOKEN}`);
    throw new Error('The order book is corrupt');
  }
  const text = process.env.ASKS_MODEL ? `${answer} ${await askModel(message)}` : answer;
  const { pid, env, argv } = process;
  response.setHeader('content-type', 'application/json');
  response.end(JSON.stringify({ text, ...(!message && { pid, env, argv, cwd: process.cwd() }) }));
}).listen(Number(process.env.PORT), '127.0.0.1');
