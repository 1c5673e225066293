import { randomUUID } from 'node:crypto';
import { RunAgentInputSchema } from '@ag-ui/core/schemas';
import { z } from 'zod';
import { sendJson, startLoopback } from '../loopback.js';
import { eventStream, EXCEPTION, heard, ORDER, QUESTION, shopState, THOUGHT } from './shop.js';

// These servers are scripted, since the real ones are Python's. `npm run test:agents` runs those.

const userTexts = (messages: any[]) =>
  messages.filter(({ role }) => role === 'user').map(({ content }) => content[0]?.text ?? content);

const chatRequest = z.object({
  model: z.string().min(1),
  messages: z.array(z.object({ role: z.enum(['user', 'assistant', 'tool']), content: z.any() })).min(1),
});

export async function startOpenAiShop() {
  const state = shopState();
  const server = await startLoopback(({ url, headers }, response, text) => {
    const body = JSON.parse(text);
    state.requests.push({ path: url!, headers, body });
    if (url !== '/v1/chat/completions') return sendJson(response, 404, { detail: 'Not Found' });
    if (!chatRequest.safeParse(body).success) return sendJson(response, 422, { detail: 'Invalid request' });
    const texts = userTexts(body.messages);
    const [said, last] = [texts.at(-1), body.messages.at(-1)];
    const usage = { prompt_tokens: 7, completion_tokens: 3, total_tokens: 10 };
    if (said === 'boom') return sendJson(response, 500, { error: { message: EXCEPTION } });
    if (said === 'whole') {
      return sendJson(response, 200, {
        choices: [{ message: { role: 'assistant', content: heard(texts) } }],
        usage,
      });
    }
    const send = eventStream(response);
    const delta = (fields: object, finish_reason?: string) =>
      send({ choices: [{ delta: fields, finish_reason }] });
    const call = (name: string) => {
      delta({ tool_calls: [{ index: 0, id: 'call-1', function: { name, arguments: '{"id":' } }] });
      delta({ tool_calls: [{ index: 0, function: { arguments: '"A-1"}' } }] });
    };
    if (said === 'hang') {
      delta({ content: 'Wait' });
      return response.on('close', state.cancelled.open);
    }
    if (said === 'locate' && last.role === 'user') {
      call('locate');
      delta({}, 'tool_calls');
      return response.end('data: [DONE]\n\n');
    }
    if (said === 'order') {
      delta({ reasoning_content: THOUGHT });
      delta({ content: 'One moment.' });
      call('lookup');
    }
    delta({ content: heard(texts) });
    send({ choices: [], usage });
    response.end('data: [DONE]\n\n');
  });
  return { ...state, ...server, url: `${server.url}/v1` };
}

export async function startAgUiShop() {
  const state = shopState();
  const server = await startLoopback(({ url, headers }, response, text) => {
    const body = JSON.parse(text);
    state.requests.push({ path: url!, headers, body });
    const { data: input, error } = RunAgentInputSchema.safeParse(body);
    if (!input) return sendJson(response, 422, { detail: error.issues });
    const { threadId, runId, messages, resume: [resumed] = [] } = input;
    const calls = messages.flatMap((it) => (it.role === 'assistant' && it.toolCalls) || []);
    const unanswered = calls.filter(
      ({ id }) => !messages.some((it) => it.role === 'tool' && it.toolCallId === id),
    );
    if (unanswered.length > 0 && !resumed)
      return sendJson(response, 422, { detail: 'Unprocessed tool calls' });

    const write = eventStream(response);
    const send = (type: string, fields = {}) => write({ type, ...fields });
    const say = (delta: string) =>
      send('TEXT_MESSAGE_CHUNK', { messageId: randomUUID(), role: 'assistant', delta });
    const finish = (...interrupts: object[]) => {
      send('RUN_FINISHED', { threadId, runId, outcome: interrupts[0] && { type: 'interrupt', interrupts } });
      response.end();
    };
    const texts = userTexts(messages);
    const said = resumed || messages.at(-1)!.role === 'tool' ? null : texts.at(-1);
    const toolCallId = unanswered[0]?.id ?? randomUUID();
    const result = (content: string) =>
      send('TOOL_CALL_RESULT', { messageId: randomUUID(), toolCallId, content });
    send('RUN_STARTED', { threadId, runId });
    if (said === 'boom') return (send('RUN_ERROR', { message: EXCEPTION }), response.end());
    if (said === 'hang') return (say('Wait'), response.on('close', state.cancelled.open));
    if (said === 'ask') return finish({ id: 'ask', reason: 'input_required', message: QUESTION });
    if (said === 'order' || said === 'refund' || said === 'locate') {
      send('REASONING_MESSAGE_CHUNK', { messageId: randomUUID(), delta: THOUGHT });
      say('One moment.');
      send('TOOL_CALL_CHUNK', {
        toolCallId,
        toolCallName: said === 'order' ? 'lookup' : said,
        delta: '{"id":"A-1"}',
      });
    }
    if (said === 'locate') return finish();
    if (said === 'order') result(JSON.stringify(ORDER));
    if (said === 'refund') {
      const responseSchema = { type: 'object', properties: { approved: { type: 'boolean' } } };
      return finish({ id: 'approve', reason: 'tool_call', toolCallId, responseSchema });
    }
    if (resumed?.interruptId === 'approve')
      result(resumed.payload.approved ? 'refunded' : 'The tool call was denied.');
    if (resumed?.interruptId === 'ask') texts.push(resumed.payload);
    send('STATE_SNAPSHOT', { snapshot: { ...input.state, turns: texts.length } });
    say(heard(texts));
    finish();
  });
  return { ...state, ...server };
}

export async function startLangGraphShop({ lookupFails = false } = {}) {
  const state = shopState();
  const threads = new Map<string, { messages: any[]; waiting?: string }>();
  const graphs = ['shop'];
  const server = await startLoopback(({ url, headers }, response, text) => {
    const body = text && JSON.parse(text);
    if (url === '/assistants/search')
      return sendJson(
        response,
        200,
        graphs.map((graph_id) => ({ graph_id })),
      );
    const [, threadId = body.thread_id, rest] = /^\/threads(?:\/([^/]+))?(.*)$/.exec(url!) ?? [];
    if (!z.uuid().safeParse(threadId).success)
      return sendJson(response, 422, { detail: 'Invalid thread ID' });
    if (url === '/threads' && !threads.has(threadId)) threads.set(threadId, { messages: [] });
    const thread = threads.get(threadId);
    if (!thread) return sendJson(response, 404, { detail: 'Thread not found' });
    if (rest!.includes('/cancel')) state.cancelled.open();
    if (rest !== '/runs/stream') return sendJson(response, 200, { thread_id: threadId });
    state.requests.push({ path: url!, headers, body });
    const { input, command, assistant_id, stream_mode: modes } = body;
    if (!graphs.includes(assistant_id)) return sendJson(response, 404, { detail: 'Assistant not found' });
    if (input && command) return sendJson(response, 422, { detail: 'Give input or a command' });

    const write = eventStream(response, { 'content-location': `/threads/${threadId}/runs/${randomUUID()}` });
    const send = (mode: string, data: unknown) =>
      modes.includes(mode) && write(data, mode.replace('-tuple', ''));
    const add = (message: any) => {
      thread.messages = [
        ...thread.messages.filter(({ id }) => id !== message.id),
        { id: randomUUID(), ...message },
      ];
      send('values', { messages: thread.messages });
    };
    const say = (content: object[], tool_calls: object[] = []) => {
      const id = randomUUID();
      const junk = [{ name: '', id: null, args: {} }];
      for (const block of content) {
        send('messages-tuple', [
          { type: 'AIMessageChunk', id, content: [block], tool_calls: junk },
          { langgraph_node: 'model' },
        ]);
      }
      add({ type: 'ai', id, content, tool_calls, usage_metadata: { input_tokens: 7, output_tokens: 3 } });
    };
    const pause = (waiting: string, value: unknown) => {
      thread.waiting = waiting;
      send('updates', { __interrupt__: [{ id: 'f'.repeat(32), value }] });
      response.end();
    };
    const { waiting } = thread;
    thread.waiting = undefined;
    const said = input?.messages[0].content[0]?.text ?? input?.messages[0].content;
    if (input) add({ type: 'human', role: 'user', ...input.messages[0] });
    else send('values', { messages: thread.messages });
    if (said === 'boom') return (write({ error: 'KeyError', message: "'order'" }, 'error'), response.end());
    if (said === 'hang') return say([{ type: 'text', text: 'Wait' }]);
    if (said === 'ask') return pause('ask', QUESTION);
    // A subgraph's messages reach the graph's state only when it ends. The second changes its id, as some providers' do.
    const ofSubgraph = ['First.', 'Second.'].map((content) => ({ type: 'ai', id: content, content }));
    if (said === 'subgraph') {
      for (const [index, it] of ofSubgraph.entries()) {
        const chunk = { ...it, type: 'AIMessageChunk', id: index === 0 ? it.id : 'run-1' };
        write([chunk, { langgraph_node: 'model' }], 'messages|returns:1');
      }
      write({ messages: [...thread.messages, ...ofSubgraph] }, 'values|returns:1');
      return pause('subgraph', QUESTION);
    }
    if (waiting === 'subgraph') ofSubgraph.forEach(add);
    if (said === 'both') {
      thread.waiting = 'both';
      for (const id of ['a', 'b']) {
        send('updates', { __interrupt__: [{ id, value: `Question ${id}` }] });
        send('values', { messages: thread.messages, __interrupt__: [{ id, value: `Question ${id}` }] });
      }
      return response.end();
    }
    if (waiting === 'both' && !(command.resume.a && command.resume.b)) {
      return (
        write({ error: 'RuntimeError', message: 'Give the id of each interrupt' }, 'error'),
        response.end()
      );
    }
    const call = { id: 'call-1', name: said === 'order' ? 'lookup' : 'refund', args: { id: 'A-1' } };
    if (said === 'order' || said === 'refund') {
      say(
        [
          { type: 'thinking', thinking: THOUGHT },
          { type: 'text', text: 'One moment.' },
        ],
        [call],
      );
    }
    if (said === 'refund') return pause('refund', { action_requests: [{ name: 'refund', args: call.args }] });
    const result = (content: string, status: string) =>
      add({ type: 'tool', tool_call_id: call.id, name: call.name, content, status });
    if (said === 'order')
      result(JSON.stringify(lookupFails ? { error: 'No such customer' } : ORDER), 'success');
    if (waiting === 'refund') {
      const isApproved = command.resume.decisions[0].type === 'approve';
      result(isApproved ? 'refunded' : 'User rejected the tool call', isApproved ? 'success' : 'error');
    }
    say([
      {
        type: 'text',
        text: heard([...userTexts(thread.messages), ...(waiting === 'ask' ? [command.resume] : [])]),
      },
    ]);
    response.end();
  });
  return { ...state, ...server, threads, graphs };
}

/** Keeps each conversation under its `thread`. */
export async function startJsonShop() {
  const state = shopState();
  const threads = new Map<string, string[]>();
  const server = await startLoopback(({ url, headers }, response, text) => {
    const body = JSON.parse(text);
    state.requests.push({ path: url!, headers, body });
    if (typeof body.q !== 'string' || !body.thread)
      return sendJson(response, 422, { detail: 'Field required' });
    if (body.q === 'boom') return sendJson(response, 500, { detail: EXCEPTION });
    if (body.q === 'hang') {
      eventStream(response)({ reply: { text: 'Wait' } });
      return response.on('close', state.cancelled.open);
    }
    threads.set(body.thread, [...(threads.get(body.thread) ?? []), body.q]);
    sendJson(response, 200, { reply: { text: heard(threads.get(body.thread)!) } });
  });
  return { ...state, ...server };
}
