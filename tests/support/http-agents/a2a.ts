import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { AgentCard, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from '@a2a-js/sdk';
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore, type AgentExecutor } from '@a2a-js/sdk/server';
import { agentCardHandler, jsonRpcHandler, restHandler, UserBuilder } from '@a2a-js/sdk/server/express';
import express from 'express';
import { EXCEPTION, heard, ORDER, QUESTION, shopState, THOUGHT } from './shop.js';

const adk = (type: string, data: object) => ({ data, metadata: { adk_type: type } });

/** The real A2A server of the JavaScript SDK. Its tool calls are marked as Google's ADK marks them. */
export async function startA2aShop({ streaming = true, version = '1.0', protocolBinding = 'JSONRPC' } = {}) {
  const state = shopState();
  const contexts = new Map<string, string[]>();
  const contextOf = new Map<string, string>();
  const statusUpdate = (taskId: string, status: string, parts?: object[]) => {
    const contextId = contextOf.get(taskId);
    const message = parts && { messageId: randomUUID(), role: 'ROLE_AGENT', taskId, contextId, parts };
    const update = { taskId, contextId, status: { state: `TASK_STATE_${status}`, message } };
    return AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON(update));
  };
  const executor: AgentExecutor = {
    async execute({ taskId, contextId, userMessage, task }, bus) {
      contextOf.set(taskId, contextId);
      const status = (name: string, ...parts: object[]) =>
        bus.publish(statusUpdate(taskId, name, parts.length ? parts : undefined));
      const artifact = (text: string, append: boolean) => {
        const update = { taskId, contextId, append, artifact: { artifactId: 'answer', parts: [{ text }] } };
        bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON(update)));
      };
      const opened = { ...Task.fromJSON({ id: taskId, contextId, status: { state: 'TASK_STATE_WORKING' } }) };
      bus.publish(AgentEvent.task({ ...opened, history: task?.history ?? [userMessage] }));
      const { content } = userMessage.parts[0]!;
      const text = content?.$case === 'text' ? content.value : null;
      if (text === 'boom') return status('FAILED', { text: EXCEPTION });
      if (text !== null) contexts.set(contextId, [...(contexts.get(contextId) ?? []), text]);
      if (text === 'ask') return status('INPUT_REQUIRED', { text: QUESTION });
      if (text === 'hang') {
        artifact('Wait', false);
        return state.cancelled.opened;
      }
      const call = { id: 'call-1', name: text === 'order' ? 'lookup' : 'refund', args: { id: 'A-1' } };
      if (text === 'order' || text === 'refund') {
        const thought = { text: THOUGHT, metadata: { adk_thought: true } };
        status('WORKING', thought, { text: 'One moment.' }, adk('function_call', call));
      }
      if (text === 'refund') {
        const args = { originalFunctionCall: call };
        return status(
          'INPUT_REQUIRED',
          adk('function_call', { id: 'c', name: 'adk_request_confirmation', args }),
        );
      }
      if (text === 'order') status('WORKING', adk('function_response', { ...call, response: ORDER }));
      if (content?.$case === 'data') {
        const response = content.value.response.confirmed ? 'refunded' : { error: 'Rejected' };
        status('WORKING', adk('function_response', { ...call, response }));
      }
      if (text === 'slow') status('WORKING', { text: 'Searching the warehouse' });
      const answer = heard(contexts.get(contextId)!);
      artifact(answer.slice(0, 4), false);
      artifact(answer.slice(4), true);
      status('COMPLETED', { text: answer });
    },
    async cancelTask(taskId, bus) {
      bus.publish(statusUpdate(taskId, 'CANCELED'));
      state.cancelled.open();
    },
  };
  // Like ADK's, the card names a port that the server is not on.
  const supportedInterfaces = [{ url: 'http://127.0.0.1:9/rpc', protocolBinding, protocolVersion: version }];
  const card = AgentCard.fromJSON({
    name: 'Shop',
    description: 'A shop',
    version: '1',
    capabilities: { streaming },
    supportedInterfaces,
  });
  const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), executor);
  const legacyCompat = { enabled: version === '0.3' };
  const handler = protocolBinding === 'JSONRPC' ? jsonRpcHandler : restHandler;
  const app = express()
    .use(
      '/.well-known/agent-card.json',
      agentCardHandler({ agentCardProvider: requestHandler, legacyCompat }),
    )
    .use(express.json(), ({ path, headers, body }, _response, next) => {
      if (body?.params?.message) state.requests.push({ path, headers, body });
      next();
    })
    .use('/rpc', handler({ requestHandler, userBuilder: UserBuilder.noAuthentication, legacyCompat }));
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    ...state,
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async stop() {
      server.close().closeAllConnections();
    },
  };
}
