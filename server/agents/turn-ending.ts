import { excerpt, unavailable } from '../util/failures.js';
import type { AgentEvent } from './agent.js';
import { ArmFailure, looksLikeOutsideFailure } from './failures.js';

export const CUT_SHORT = 'The answer was cut at the token limit.';

const OPENING_LENGTH = 1000;

const STOP_WARNINGS = new Map([
  ['max_tokens', CUT_SHORT],
  ['refusal', 'The agent refused to go on.'],
]);

/** Watches one turn's events, so that `check` can tell whether the turn ended with a real answer. */
export class TurnEnding {
  /** The start of the text since the last tool call. */
  #lastText = '';
  readonly #agentName: string;
  readonly #forward: (event: AgentEvent) => void;

  constructor(agentName: string, forward: (event: AgentEvent) => void) {
    this.#agentName = agentName;
    this.#forward = forward;
  }

  readonly emit = (event: AgentEvent): void => {
    if (event.type === 'tool') this.#lastText = '';
    if (event.type === 'text' && this.#lastText.length < OPENING_LENGTH) this.#lastText += event.text;
    this.#forward(event);
  };

  /** Throws unless the turn ended in an answer. */
  check(stopReason: string | undefined): void {
    const agentName = this.#agentName;
    if (stopReason === 'max_turn_requests') {
      throw new ArmFailure(`${agentName} reached its limit of model calls in one turn without answering.`);
    }
    // Some agents print their provider's error as the answer, and then end the turn normally.
    const opening = this.#lastText.slice(0, OPENING_LENGTH);
    if (/^\W*API Error\b/.test(opening) && looksLikeOutsideFailure(opening)) {
      throw unavailable(`${agentName} passed on its provider's error: ${excerpt(opening)}`);
    }
    const warning = STOP_WARNINGS.get(stopReason ?? '');
    if (warning) this.#forward({ type: 'warning', text: warning });
  }
}
