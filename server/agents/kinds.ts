import { acpKind } from './acp/index.js';
import { directKind } from './direct/index.js';
import type { AgentKind } from './agent-kind.js';
import { httpKind } from './http/index.js';
import { townKind } from './town/index.js';

/** Every kind of agent, in the order in which the settings page offers them. */
export const AGENT_KINDS: AgentKind[] = [httpKind, townKind, acpKind, directKind];
