import { startLoopback } from '../support/loopback.js';
import { ANSWERS, QUESTIONS } from './conversation.js';

/** A scripted model for Codex, whose requests have fields that OpenAI does not document, such as `client_metadata`. */
export const startCodexModel = () =>
  startLoopback((_request, response, body) => {
    const turn = QUESTIONS.findLastIndex((question) => body.includes(question));
    const item = body.includes('"function_call_output"')
      ? { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: ANSWERS[turn] }] }
      : {
          type: 'function_call',
          name: 'exec_command',
          call_id: 'call_1',
          arguments: '{"cmd":"cat stock.txt"}',
        };
    const usage = { input_tokens: 100, output_tokens: 10, total_tokens: 110 };
    const events = [
      { type: 'response.output_item.done', item },
      { type: 'response.completed', response: { id: `resp_${body.length}`, usage } },
    ];
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
  });
