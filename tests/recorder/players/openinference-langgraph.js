import { LangChainInstrumentation } from '@arizeai/openinference-instrumentation-langchain';
import * as callbacks from '@langchain/core/callbacks/manager';
import { MemorySaver } from '@langchain/langgraph';
import { ChatOpenAI } from '@langchain/openai';
import { createAgent, tool } from 'langchain';
import { SYSTEM_PROMPT, TOOLS } from '../script.js';
import { CLIENT, contentOf, GPT, OPENAI_IMAGE, play, SESSION_ID, startTracing, toolInput } from '../stage.js';

const provider = startTracing();
new LangChainInstrumentation().manuallyInstrument(callbacks);
const agent = createAgent({
  model: new ChatOpenAI({ model: GPT, temperature: 0.2, apiKey: CLIENT.apiKey, configuration: CLIENT }),
  tools: TOOLS.map(({ name, description, run }) => tool(run, { name, description, schema: toolInput })),
  systemPrompt: SYSTEM_PROMPT,
  checkpointer: new MemorySaver(),
});

async function playTurn(turn) {
  const input = { messages: [{ role: 'user', content: contentOf(turn, OPENAI_IMAGE) }] };
  const config = { configurable: { thread_id: SESSION_ID } };
  if (turn.stream) await Array.fromAsync(await agent.stream(input, { ...config, streamMode: 'messages' }));
  else await agent.invoke(input, config);
}
await play(playTurn, () => provider.forceFlush(), { model: GPT });
