import type { AgentField, AgentForm } from '../../../src/lib/protocol/settings-view.js';
import { PROTOCOLS } from './protocols/index.js';
import { ONLY_FOR } from './setting.js';

const only = (name: keyof typeof ONLY_FOR): Pick<AgentField, 'name' | 'when'> => ({
  name,
  when: { name: 'protocol', values: ONLY_FOR[name] },
});

export const httpAgentForm: Omit<AgentForm, 'kind'> = {
  title: 'Your own service (HTTP)',
  exampleUrl: 'http://localhost:8000/chat',
  showsExchange: true,
  fields: [
    {
      name: 'protocol',
      label: 'It speaks',
      options: Object.entries(PROTOCOLS).map(([value, { label }]) => ({ value, label })),
    },
    {
      name: 'headers',
      label: 'Headers (optional)',
      format: 'headers',
      hint: 'One a line. {userId} and {attribute:KEY} come from the recording, and {sessionId} is the arm’s own.',
      placeholder: 'x-customer: {userId}',
    },
    {
      name: 'body',
      label: 'Body',
      format: 'json',
      hint: 'For a JSON endpoint, the whole body, with {message} or {messages}. Otherwise, any fields to add.',
      placeholder: '{ "question": "{message}", "thread": "{sessionId}" }',
    },
    {
      ...only('answer'),
      label: 'Path to the answer (optional)',
      hint: 'Where the text is in the reply, or in the state of a graph that has no messages.',
      placeholder: 'reply.text',
    },
    { ...only('model'), label: 'Model name to send (optional)', hint: 'The recorded model unless given.' },
    {
      ...only('assistantId'),
      label: 'Graph or assistant (optional)',
      hint: 'Needed if the server has several.',
    },
    {
      ...only('history'),
      label: 'Each turn sends',
      options: [
        { value: 'all', label: 'The whole conversation' },
        { value: 'last', label: 'Only the new message' },
      ],
    },
    {
      ...only('interrupts'),
      label: 'When it stops for input',
      options: [
        { value: 'ask', label: 'Ask a driver' },
        { value: 'next-message', label: 'Answer with the next recorded message' },
      ],
    },
    {
      ...only('permissions'),
      label: 'Tool approvals',
      options: [
        { value: 'ask', label: 'Ask a driver' },
        { value: 'allow', label: 'Allow them all' },
        { value: 'reject', label: 'Reject them all' },
      ],
    },
  ],
  note: 'A command to start it, and secrets such as {env:API_KEY}, can be set only in settings.json.',
};
