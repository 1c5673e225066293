// A small agent with three prompts and two providers: a router, the main agent with a tool, and a title writer.
// It knows nothing of Lockstep. TRACED makes it send spans of its own, and FIXED_URL makes it ignore the variables.
import { randomBytes } from 'node:crypto';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const { PORT, OPENAI_API_KEY, GEMINI_API_KEY, TRACED, FIXED_URL, OTEL_EXPORTER_OTLP_ENDPOINT } = process.env;
const OPENAI = FIXED_URL ? `${FIXED_URL}/v1` : process.env.OPENAI_BASE_URL;
const GEMINI = FIXED_URL ?? process.env.GOOGLE_GEMINI_BASE_URL;
const TOOLS = ['find_order', 'refund'].map((name) => ({
  type: 'function',
  function: { name, description: `About ${name}`, parameters: { type: 'object', properties: {} } },
}));

async function post(url, body, headers) {
  console.log(`POST ${url}`);
  const sent = { method: 'POST', headers: { 'content-type': 'application/json', ...headers } };
  const response = await fetch(url, { ...sent, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(await response.text());
  return response.text();
}

async function chat(spans, model, messages, tools) {
  const start = Date.now();
  const body = { model, messages, tools, stream: true };
  const text = await post(`${OPENAI}/chat/completions`, body, { authorization: `Bearer ${OPENAI_API_KEY}` });
  const chunks = [...text.matchAll(/^data: (\{.*)$/gm)].map(([, data]) => JSON.parse(data));
  const deltas = chunks.flatMap(({ choices }) => choices.map(({ delta }) => delta));
  const calls = deltas.flatMap((delta) => delta.tool_calls ?? []);
  const content = deltas.map((delta) => delta.content ?? '').join('');
  const message = { role: 'assistant', content, ...(calls.length > 0 && { tool_calls: calls }) };
  spans.push({ start, end: Date.now(), body, message });
  return message;
}

function exportSpans(spans, sessionId, traceId) {
  const toSpan = ({ start, end, body, message }) => ({
    traceId,
    spanId: randomBytes(8).toString('hex'),
    name: 'own chat',
    startTimeUnixNano: `${start}000000`,
    endTimeUnixNano: `${end}000000`,
    attributes: Object.entries({
      'openinference.span.kind': 'LLM',
      'session.id': sessionId,
      'input.value': JSON.stringify(body),
      'output.value': JSON.stringify({ choices: [{ message }] }),
      'llm.token_count.prompt': '99',
      'llm.token_count.completion': '9',
    }).map(([key, stringValue]) => ({ key, value: { stringValue } })),
  });
  return post(`${OTEL_EXPORTER_OTLP_ENDPOINT}/v1/traces`, {
    resourceSpans: [{ scopeSpans: [{ spans: spans.map(toSpan) }] }],
  });
}

async function answer({ messages, thread }, { traceparent }) {
  const spans = [];
  const asked = messages.at(-1);
  await chat(spans, 'gpt-4o-mini', [
    { role: 'system', content: 'Name the department for this message.' },
    asked,
  ]);
  const prompt = `You help Robin at the shop. Be brief. It is ${new Date().toISOString()}.`;
  const history = [{ role: 'system', content: prompt }, ...messages];
  let reply = await chat(spans, 'gpt-4o', history, TOOLS);
  for (const { id } of reply.tool_calls ?? []) {
    const result = { role: 'tool', tool_call_id: id, content: 'shipped' };
    reply = await chat(spans, 'gpt-4o', [...history, reply, result], TOOLS);
  }
  await post(`${GEMINI}/v1beta/models/gemini-3.8-flash:generateContent?key=${GEMINI_API_KEY}`, {
    systemInstruction: { parts: [{ text: 'Write a title.' }] },
    contents: [{ role: 'user', parts: [{ text: asked.content }] }],
  });
  const traceId = TRACED === 'continued' ? traceparent.split('-')[1] : randomBytes(16).toString('hex');
  if (TRACED) await exportSpans(spans, thread, traceId);
  return reply.content;
}

createServer(async (request, response) => {
  try {
    const text = await answer(await json(request), request.headers);
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ text }));
  } catch (error) {
    console.error(error);
    response.writeHead(500).end(error.message);
  }
}).listen(Number(PORT), '127.0.0.1');
