import type { Message, Part, ToolCall, Turn } from '../../protocol/conversation.js';
import { textOfJson } from '../../domain/search-text.js';
import type { Json } from '../../protocol/json.js';
import { unloaded } from './long-value-marks.js';
import type { LongValue } from './long-values.svelte.js';

/** A tool call with its result. `input` or `output` is undefined if the messages do not contain it. */
export interface ToolBlock {
  type: 'tool';
  id: string | null;
  name: string;
  input?: Json;
  output?: Json;
  /** Set while only the start of the input or the output has been loaded. */
  longInput?: LongValue;
  longOutput?: LongValue;
  failed: boolean;
  /** What the tool's own span recorded. */
  call?: ToolCall;
}

export interface AgentBlock {
  type: 'agent';
  name: string;
  spanId: string | null;
  traceId?: string;
  blocks: Block[];
}

/** Marks a handoff: `agent` speaks from here on, and took over from `from`. */
export interface SpeakerBlock {
  type: 'speaker';
  agent: string;
  from: string | null;
}

type Content = Exclude<Part, { type: 'tool_call' | 'tool_result' }> & { role: Message['role'] };

/** One item displayed in a conversation. */
export type Block = Content | ToolBlock | AgentBlock | SpeakerBlock;

type Named = { id: string | null; name: string | null };

const sameCall = (a: Named, b: Named) =>
  a.id && b.id ? a.id === b.id : !a.name || !b.name || a.name === b.name;

function withCall(block: ToolBlock, call: ToolCall): ToolBlock {
  return {
    ...block,
    call,
    input: block.input ?? call.input,
    output: block.output ?? call.output,
    longInput: block.input == null ? unloaded(call, 'input') : block.longInput,
    longOutput: block.output == null ? unloaded(call, 'output') : block.longOutput,
    failed: block.failed || call.error !== null,
  };
}

/** Converts messages to blocks, joining each tool result to its call. */
export function messageBlocks(messages: Message[], speakers: Turn['speakers'] = []): Block[] {
  const blocks: Block[] = [];
  const unanswered: ToolBlock[] = [];
  let speaker = 0;
  const addSpeakers = (upTo: number) => {
    for (let next; (next = speakers[speaker]) && next.firstMessage <= upTo; speaker++) {
      blocks.push({ type: 'speaker', agent: next.agent, from: speakers[speaker - 1]?.agent ?? null });
    }
  };
  for (const [index, { role, parts }] of messages.entries()) {
    addSpeakers(index);
    for (const part of parts) {
      if (part.type === 'tool_call') {
        const block: ToolBlock = { ...part, type: 'tool', longInput: unloaded(part, 'input'), failed: false };
        blocks.push(block);
        unanswered.push(block);
      } else if (part.type === 'tool_result') {
        const at = unanswered.findIndex((block) => sameCall(block, part));
        const result = { output: part.output, longOutput: unloaded(part, 'output'), failed: part.isError };
        if (at >= 0) Object.assign(unanswered.splice(at, 1)[0]!, result);
        else blocks.push({ type: 'tool', id: part.id, name: part.name ?? 'tool result', ...result });
      } else if (!('text' in part) || part.text.trim()) {
        blocks.push({ ...part, role });
      }
    }
  }
  return blocks;
}

/** The blocks of a turn. Tool calls and sub-agents that are missing from its messages go before the final answer. */
export function turnBlocks(
  turn: Pick<Turn, 'agentMessages' | 'subAgents' | 'toolCalls' | 'speakers' | 'agent'>,
): Block[] {
  const unmatched = [...turn.toolCalls];
  const attachCall = (block: Block): Block => {
    if (block.type !== 'tool') return block;
    const at = unmatched.findIndex((call) => sameCall(call, block));
    return at < 0 ? block : withCall(block, unmatched.splice(at, 1)[0]!);
  };

  const onlySpeaker = turn.agent ? [{ agent: turn.agent, firstMessage: 0 }] : [];
  const blocks = messageBlocks(turn.agentMessages, turn.speakers?.length ? turn.speakers : onlySpeaker).map(
    attachCall,
  );
  const agents = turn.subAgents.map(({ name, spanId, traceId, messages }): Block => ({
    type: 'agent',
    name,
    spanId,
    traceId,
    blocks: messageBlocks(messages).map(attachCall),
  }));
  const others = unmatched.map((call) =>
    withCall({ type: 'tool', id: call.id, name: call.name, failed: false }, call),
  );
  const answerAt = blocks.at(-1)?.type === 'text' ? blocks.length - 1 : blocks.length;
  return blocks.toSpliced(answerAt, 0, ...others, ...agents);
}

/** The searchable text of a block, with what a search found in its unloaded values. */
export function blockText(block: Block): string {
  switch (block.type) {
    case 'tool':
      return [
        block.name,
        textOfJson(block.input),
        textOfJson(block.output),
        block.call?.error,
        ...[block.longInput, block.longOutput, unloaded(block.call, 'error')].map((value) => value?.excerpt),
      ].join('\n');
    case 'agent':
      return [block.name, ...block.blocks.map(blockText)].join('\n');
    case 'unknown':
      return textOfJson(block.raw);
    case 'speaker':
      return block.agent;
    case 'file':
      return block.name ?? '';
    case 'image':
      return '';
    default:
      return `${block.text}\n${unloaded(block, 'text')?.excerpt ?? ''}`;
  }
}
