import { LRUCache } from 'lru-cache';
import type { ModelRequest } from '../../../src/lib/protocol/request.js';
import { bareModel } from '../../providers/traits.js';
import type { Recording } from '../../telemetry/recording.js';
import { systemPromptOf } from '../apply-variant.js';
import { likeness, shapeOf, type PromptShape } from './prompt-likeness.js';
import { knownCalls, type KnownCall } from './recorded-calls.js';

/** Which of a variant's changes are meant for a call. Those that name a text or a tool are tried on every call. */
export interface Reach {
  /** An addition to the prompt, a whole prompt, and a list of tools to keep. */
  prompt: boolean;
  /** The model and the parameters. */
  settings: boolean;
}

const MAIN: Reach = { prompt: true, settings: true };
const SETTINGS_ONLY: Reach = { prompt: false, settings: true };
const LEFT_ALONE: Reach = { prompt: false, settings: false };

/** How alike two prompts must be to play one role. The tools that come with them lower or raise the bar. */
const LIKENESS = { sharedTools: 0.3, noTools: 0.6, otherTools: 0.95 };
/** These bound the time that a call waits, in a recording whose prompts all differ a little. */
const MAX_EXAMPLES_OF_ROLE = 3;
const MAX_EXAMPLES = 40;

type Call = Pick<KnownCall, 'model'> & { request: Pick<ModelRequest, 'messages' | 'tools'> };

interface Features {
  prompt: string | null;
  shape: PromptShape;
  tools: string[];
  model: string | null;
}

interface Example extends Features {
  call: KnownCall;
  /** The first call that played the same role. */
  role: KnownCall;
  reach: Reach;
}

const sharedTools = (a: Features, b: Features) => a.tools.filter((name) => b.tools.includes(name)).length;
const hasSameModel = (a: Features, b: Features) =>
  a.model === null || b.model === null || a.model === b.model;

/**
 * The roles that an agent's calls played in a recording: the main one, and others such as a router or a title writer.
 * A new call takes the role of the recorded call that it is most like.
 */
export class Roles {
  /** The first recorded call with the main prompt. */
  readonly main: KnownCall | undefined;
  readonly calls: KnownCall[];
  readonly #examples: Example[] = [];
  readonly #shapes = new LRUCache<string, PromptShape>({ max: 100 });
  readonly #listsTools: boolean;

  constructor(recording: Recording) {
    this.calls = knownCalls(recording);
    this.#listsTools = this.calls.some(({ request }) => request.tools.length > 0);
    this.main = this.#findMain(recording);
    if (!this.main) return;
    const main = { ...this.#featuresOf(this.main), call: this.main, role: this.main, reach: MAIN };
    this.#examples.push(main);
    for (const call of this.calls) if (this.#examples.length < MAX_EXAMPLES) this.#learn(call, main);
  }

  /** The first recorded call of each role but the main one. */
  get others(): KnownCall[] {
    return [...new Set(this.#examples.map(({ role }) => role))].slice(1);
  }

  reachOf(call: Call): Reach {
    const [main] = this.#examples;
    if (!main) return MAIN;
    const seen = this.#featuresOf(call);
    const nearest = this.#nearest(seen, this.#examples);
    if (nearest) return nearest.reach;
    if (main.prompt === null) {
      // The telemetry may have left the prompt out, so the tools or the model must tell.
      const isMain = this.#listsTools
        ? sharedTools(seen, main) > 0
        : seen.tools.length > 0 || hasSameModel(seen, main);
      return isMain ? MAIN : LEFT_ALONE;
    }
    // The program's prompt has been rewritten since the recording, but its tools give it away.
    const hasMainTools = sharedTools(seen, main) > Math.max(seen.tools.length, main.tools.length) / 2;
    return hasMainTools ? SETTINGS_ONLY : LEFT_ALONE;
  }

  /** The session's summary names the main prompt, though it may join a prompt's blocks in another way. */
  #findMain({ systemPrompt }: Recording): KnownCall | undefined {
    const conversation = this.calls.filter(({ inConversation }) => inConversation);
    const candidates = [...conversation.filter(({ request }) => request.tools.length > 0), ...conversation];
    const squeezed = (text: string | null) => text?.replace(/\s+/g, '') ?? '';
    const wanted = squeezed(systemPrompt);
    return (
      candidates.find(({ request }) => squeezed(systemPromptOf(request.messages)) === wanted) ?? candidates[0]
    );
  }

  #learn(call: KnownCall, main: Example): void {
    const seen = this.#featuresOf(call);
    const couldBeSame = ({ call: other, shape }: Example) => {
      if (call.agent !== other.agent || call.model !== other.model) return false;
      const isApart = call.inConversation !== other.inConversation || call.turns.includes(other.turns[0]!);
      // Two prompts within one turn are two roles, unless they hardly differ.
      return !isApart || likeness(seen.shape.terms, shape.terms) >= LIKENESS.otherTools;
    };
    const like = this.#nearest(seen, this.#examples.filter(couldBeSame));
    if (!like) {
      // An agent that took the conversation over, with tools of its own, speaks for the main one.
      const tookOver = call.inConversation && seen.tools.length > 0 && hasSameModel(seen, main);
      const isMain = call.inConversation && seen.prompt !== null && seen.prompt === main.prompt;
      const reach = isMain
        ? { prompt: true, settings: hasSameModel(seen, main) }
        : tookOver
          ? SETTINGS_ONLY
          : LEFT_ALONE;
      this.#examples.push({ ...seen, call, role: call, reach });
      return;
    }
    const ofRole = this.#examples.filter(({ role }) => role === like.role);
    if (ofRole.length < MAX_EXAMPLES_OF_ROLE && !ofRole.some(({ prompt }) => prompt === seen.prompt))
      this.#examples.push({ ...seen, call, role: like.role, reach: like.reach });
  }

  #nearest(seen: Features, examples: Example[]): Example | undefined {
    let best: { example: Example; score: number } | undefined;
    for (const example of examples) {
      const alike = seen.prompt === example.prompt ? 1 : likeness(seen.shape.terms, example.shape.terms);
      if (!this.#playsRoleOf(seen, example, alike)) continue;
      const ties = [
        seen.prompt === example.prompt,
        sharedTools(seen, example) > 0,
        seen.model === example.model,
      ];
      const score = alike + ties.filter(Boolean).length / 100;
      if (score > (best?.score ?? -1)) best = { example, score };
    }
    return best?.example;
  }

  #playsRoleOf(seen: Features, example: Features, alike: number): boolean {
    const hasSharedTools = sharedTools(seen, example) > 0;
    const hasOtherTools = this.#listsTools && !hasSharedTools && seen.tools.length + example.tools.length > 0;
    if (seen.prompt === null || example.prompt === null)
      return (
        seen.prompt === example.prompt && (hasSharedTools || (!hasOtherTools && hasSameModel(seen, example)))
      );
    if (hasOtherTools) return alike >= LIKENESS.otherTools;
    const needed = hasSharedTools ? LIKENESS.sharedTools : LIKENESS.noTools;
    return (
      alike >= needed ||
      // Retrieved text can outweigh the instructions that come before it.
      seen.prompt.startsWith(example.prompt) ||
      (seen.shape.opening !== null && seen.shape.opening === example.shape.opening) ||
      likeness(seen.shape.namelessTerms, example.shape.namelessTerms) >= needed
    );
  }

  #featuresOf({ model, request }: Call): Features {
    const prompt = systemPromptOf(request.messages) || null;
    const shape = this.#shapes.get(prompt ?? '') ?? shapeOf(prompt ?? '');
    this.#shapes.set(prompt ?? '', shape);
    return { prompt, shape, tools: request.tools.map(({ name }) => name), model: model && bareModel(model) };
  }
}
