import type {
  Guess,
  Message,
  ModelParameters,
  Part,
  Retrieval,
  ToolDefinition,
  Usage,
} from '../../src/lib/protocol/conversation.js';
import type { Json } from '../../src/lib/protocol/json.js';

/** The system prompt, tools and parameters of a model call. */
export interface Setup {
  systemPrompt: string | null;
  tools: ToolDefinition[];
  parameters: ModelParameters;
}

/** Stands for a tool's result or an attachment that is stored apart. See `large-values.ts`. */
export interface LargeValue {
  /** The key of the shared text that holds it. */
  hash: string;
  length: number;
  /** Whether that text is the value itself, or its JSON. */
  form: 'text' | 'json';
  /** The result is an object with `isError: true`, as MCP reports a failure. */
  isError?: true;
  /** The result reads like an error. */
  looksFailed?: true;
}

/** What model calls, tool calls and openings have in common. Times are nanoseconds since 1970. */
export interface Step {
  /** Null for a step read from a log. */
  spanId: string | null;
  start: string;
  end: string;
  /**
   * The span id of the invocation that the step belongs to: the outermost agent span, or else the outermost
   * wrapper span. It has nothing to do with Lockstep's runs, but the name is stored.
   */
  run?: string;
  /** Set if a sub-agent did this step. */
  subAgent?: { name: string; spanId: string | null };
  error?: string;
  /** The importer made the times up, so they only give the order. */
  isUntimed?: boolean;
}

/**
 * The end of a call's history: the new messages, and enough of the older ones to place the call in a turn.
 */
export interface RecentHistory {
  /** The first characters of the user message before `prior`. */
  priorQuestion?: string;
  /** The last assistant message. */
  prior?: Part[];
  /** What follows `prior`: tool results, a new message from the user, or both. */
  tail: Message[];
  /** The user's latest message, unless it is in `tail` or an earlier call of the trace already holds it. */
  question?: Part[];
}

/** A tool's result that went back to the model as text, and the call that the model's reply spelled out. */
export interface Observation {
  name?: string;
  input: Json;
  output: string;
}

export interface CallStep extends Step {
  dialect: string;
  /** The instrumentation that recorded the call. */
  reporter: string;
  /** The name of the agent that made the call. */
  agent?: string;
  isEmbedding?: boolean;
  /** An index into the fragment's `setups`. */
  setup: number;
  model?: string;
  responseModel?: string;
  provider?: string;
  usage?: Usage;
  /** A wrapper span sent one token count for several calls, and another of those calls holds it. */
  isCountedElsewhere?: boolean;
  cost?: number;
  serviceTier?: string;
  firstTokenMs?: number;
  stoppedForTool?: boolean;
  /** Attributes were dropped, or a value was cut short. */
  isCut?: boolean;
  history?: RecentHistory;
  observation?: Observation;
  /** What the user typed, if the question in `history` was built from it. */
  typed?: Part[];
  /** The one prompt that `history` was split from. */
  prompt?: string;
  guesses?: Guess[];
  /** The span stands for all the calls of an agent's run, so its output came after the run's tools. */
  isWholeRun?: boolean;
  output: Message[];
}

export type RetrievalStep = Step & Omit<Retrieval, 'traceId'>;

export interface ToolStep extends Step {
  name: string;
  reporter?: string;
  id?: string;
  input?: Json;
  /** Left unparsed, because the pages usually show the copy of the result in the next request. */
  output?: Json;
  /** In place of a large `output`. */
  large?: LargeValue;
}

/**
 * A record that can open a turn: an invocation's span, or a log of the user's prompt. Its question and answer
 * are used when the model calls have none.
 */
export interface OpeningStep extends Step {
  question?: Part[];
  answer?: string;
}

/** Fingerprints of the text of a trace that has no session id. `placeLinks` joins traces by them. */
export interface HistoryLink {
  /** Equal for all traces whose conversations have the same service, user, first question and first reply. */
  thread: string;
  traceId: string;
  start: string;
  /** The histories that this trace could be extending, longest first. */
  extends: string[];
  /** The history at the end of this trace. */
  ends: string;
  /** Who recorded the trace, when it ended, and the latest histories that it went through. */
  recorded?: { reporter: string; end: string; histories: string[] };
}

/**
 * What one trace contributes to one session. It is stored as JSON, so a change to it or to the types above
 * needs a new `DERIVATION_VERSION`.
 */
export interface Fragment {
  traceId: string;
  /** Null exactly when `link` is set. */
  sessionId: string | null;
  link: HistoryLink | null;
  startTimeUnixNano: string;
  endTimeUnixNano: string;
  service: string | null;
  userId: string | null;
  environment?: string;
  release?: string;
  dialects: string[];
  setups: Setup[];
  calls: CallStep[];
  tools: ToolStep[];
  openings: OpeningStep[];
  retrievals?: RetrievalStep[];
}

export type FragmentSteps = Pick<Fragment, 'setups' | 'calls' | 'tools' | 'openings' | 'retrievals'>;
export type FragmentHead = Omit<Fragment, keyof FragmentSteps>;

/**
 * The steps of one segment of a trace. They all start before those of any later part. A call's `setup` is an index
 * into its own part's `setups`.
 */
export interface FragmentPart extends FragmentSteps {
  part: number;
}

/** Puts a fragment together from its parts, which must be in order. */
export function joinFragment(head: FragmentHead, parts: FragmentSteps[]): Fragment {
  const setups: Setup[] = [];
  const calls = parts.flatMap((part) => {
    const offset = setups.length;
    for (const setup of part.setups) setups.push(setup);
    return offset === 0 ? part.calls : part.calls.map((call) => ({ ...call, setup: call.setup + offset }));
  });
  const retrievals = parts.flatMap((part) => part.retrievals ?? []);
  return {
    ...head,
    setups,
    calls,
    tools: parts.flatMap((part) => part.tools),
    openings: parts.flatMap((part) => part.openings),
    ...(retrievals.length > 0 && { retrievals }),
  };
}
