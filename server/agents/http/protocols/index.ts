import { placeholdersIn } from '../placeholders.js';
import { templatesOf, type HttpAgentSetting, type ProtocolName } from '../setting.js';
import type { PlayTurn } from './protocol.js';

export interface Protocol {
  label: string;
  /** Completes "a reply that is not…". */
  format: string;
  /** False if its replies do not as a rule show the tools that the agent ran. */
  streamsTools: boolean;
  takesImages: boolean;
  /** Whether its requests have a place of their own for the arm's session id. */
  sendsSessionId: boolean;
  /** Whether the agent keeps the conversation, so that Lockstep sends only the new message. */
  keepsThread(setting: HttpAgentSetting): boolean;
  /** A client is loaded only when an agent needs it. */
  load(): Promise<{ play: PlayTurn }>;
}

const sendsLastOnly = ({ history }: HttpAgentSetting): boolean => history === 'last';
const RICH = { streamsTools: true, takesImages: true, sendsSessionId: true };

export const PROTOCOLS: Record<ProtocolName, Protocol> = {
  openai: {
    label: 'OpenAI-style chat',
    format: 'an OpenAI chat completion',
    streamsTools: false,
    sendsSessionId: false,
    takesImages: true,
    keepsThread: sendsLastOnly,
    load: () => import('./openai.js'),
  },
  'ai-sdk': {
    label: 'AI SDK (UI message stream)',
    format: 'an AI SDK UI message stream',
    ...RICH,
    keepsThread: sendsLastOnly,
    load: () => import('./ai-sdk.js'),
  },
  'ag-ui': {
    label: 'AG-UI',
    format: 'an AG-UI stream',
    ...RICH,
    keepsThread: sendsLastOnly,
    load: () => import('./ag-ui.js'),
  },
  a2a: { label: 'A2A', format: 'A2A', ...RICH, keepsThread: () => true, load: () => import('./a2a.js') },
  langgraph: {
    label: 'LangGraph server',
    format: "a LangGraph server's",
    ...RICH,
    keepsThread: () => true,
    load: () => import('./langgraph.js'),
  },
  json: {
    label: 'Any JSON endpoint',
    format: 'JSON',
    streamsTools: false,
    sendsSessionId: false,
    takesImages: false,
    keepsThread: (setting) => !placeholdersIn(templatesOf(setting)).includes('messages'),
    load: () => import('./json.js'),
  },
};
