import { isJsonObject } from '../../../../src/lib/domain/json.js';
import type { Json, JsonObject } from '../../../../src/lib/protocol/json.js';
import { asList } from '../../../telemetry/content/values.js';
import { textOf } from '../../otlp/decode/json-values.js';
import type { Format, Reading } from '../reading.js';
import { AgentLog, type LoggedSession } from './agent-log.js';
import { fieldOf, objectIn, objectsIn } from './fields.js';
import { readEntries } from './message-items.js';

// Reads the files in ~/.claude/projects. Each block of an answer has a line, which repeats the answer's usage.

const NOT_TYPED = 'Text that Claude Code added for the model';
const BOOKKEEPING = "Lines of an agent's bookkeeping, which hold no message";
const ADDED_TEXT =
  /^\s*(?:<(?:system-reminder|local-command-\w+|ide_\w+|bash-(?:input|stdout|stderr)|task-notification|user-prompt-submit-hook)>|\[Request interrupted by user)/;

/** Context that can share a block with typed text. An unclosed tag matches to the end, so no text is searched twice. */
const CONTEXT = /^<(system-reminder|ide_\w+)>(?:[^]*?(<\/\1>)|[^]*)/gm;

const tagged = (text: string, tag: string) => text.split(`<${tag}>`)[1]?.split(`</${tag}>`)[0];

/** The blocks of a user's line that are tool results, or that the user typed. */
function typedBlocks(content: Json | undefined, reading: Reading): Json[] {
  return asList(content).flatMap((block) => {
    const text = textOf(isJsonObject(block) ? block.text : block);
    const command = /^\s*<command-/.test(text) && tagged(text, 'command-name');
    if (command) return [`${command} ${tagged(text, 'command-args') ?? ''}`.trim()];
    const rest = text.replace(CONTEXT, (whole, _tag, closing) => (closing ? '' : whole));
    const typed = ADDED_TEXT.test(rest) ? '' : rest;
    if (typed === text) return [block];
    reading.findings.leaveOut(NOT_TYPED);
    return typed.trim() ? [typed.trim()] : [];
  });
}

function sessionOf(line: JsonObject, reading: Reading): LoggedSession {
  const id = textOf(fieldOf(line, 'sessionId')) || 'claude-code';
  const agent = line.isSidechain ? textOf(line.agentId) || 'side' : textOf(line.parent_tool_use_id);
  if (agent) reading.warnOnce('The work of a sub-agent was imported as a session of its own.');
  const session = reading.gatherer(AgentLog).session(agent ? `${id}-agent-${agent}` : id);
  session.context.attributes = {
    'metadata.cwd': line.cwd,
    'metadata.gitBranch': line.gitBranch,
    'service.version': line.version,
  };
  return session;
}

function readLine(line: JsonObject, reading: Reading): void {
  const log = reading.gatherer(AgentLog);
  const session = sessionOf(line, reading);
  const { timestamp = null } = line;
  const [message, attachment] = [objectIn(line.message), objectIn(line.attachment)];
  const addUser = (given: Json | undefined) => {
    const content = typedBlocks(given, reading);
    if (content.length === 0) return;
    for (const entry of readEntries([{ role: 'user', content, timestamp }], reading)) log.add(session, entry);
  };

  if (attachment.type === 'prompt_snapshot') {
    const tools = objectsIn(attachment.tools).map((tool) => tool.schema ?? tool);
    const system = asList(attachment.systemPrompt).map(textOf).join('\n');
    session.context.setup = { ...session.context.setup, system, ...(tools.length > 0 && { tools }) };
  } else if (attachment.type === 'queued_command' && attachment.commandMode === 'prompt')
    addUser(attachment.prompt);
  else if (line.attachment || line.isMeta || line.isCompactSummary) reading.findings.leaveOut(NOT_TYPED);
  else if (line.type === 'user') addUser(message.content);
  else if (line.type !== 'assistant') reading.findings.leaveOut(BOOKKEEPING);
  else if (message.model === '<synthetic>')
    reading.findings.leaveOut('Notices and errors that Claude Code wrote in place of an answer');
  else {
    const key = [message.id ?? line.uuid, line.requestId ?? line.requestRef].map(textOf).join();
    for (const entry of readEntries([{ ...message, timestamp }], reading)) {
      if (entry.message.role === 'assistant') log.addToAnswer(session, entry, key);
      else log.add(session, entry);
    }
  }
}

export const claudeCode: Format = {
  name: 'Claude Code log',
  matches: (line) =>
    'type' in line && ('parentUuid' in line || ('parent_tool_use_id' in line && 'message' in line)),
  read: readLine,
};

/** Claude Code's other lines. Each release adds kinds, so this is tried after every other format. */
export const claudeCodeBookkeeping: Format = {
  matches: (line) =>
    typeof line.type === 'string' &&
    ['sessionId', 'session_id', 'leafUuid', 'messageId'].some((key) => key in line),
  read: (_line, reading) => reading.findings.leaveOut(BOOKKEEPING),
};
