import type { Check, CheckOfType } from '../protocol/checks.js';
import { stringifyJson } from './json.js';

const MAX_JSON_CHARS = 200;

/** JSON that is short enough for a label or a reason. */
export function briefJson(value: unknown): string {
  const text = stringifyJson(value);
  return text.length > MAX_JSON_CHARS ? `${text.slice(0, MAX_JSON_CHARS).toWellFormed()}…` : text;
}

const describeCall = ({ tool, arguments: wanted, exact }: CheckOfType<'tool_called' | 'tool_not_called'>) =>
  wanted ? `${tool} with ${exact ? 'exactly ' : ''}${briefJson(wanted)}` : tool;

const describeTimes = (times: number | undefined) =>
  times === undefined ? '' : times === 1 ? ' once' : ` ${times} times`;

function describe(check: Check): string {
  switch (check.type) {
    case 'contains':
      return `Says "${check.text}"`;
    case 'not_contains':
      return `Never says "${check.text}"`;
    case 'matches':
      return `Matches /${check.pattern}/`;
    case 'tool_called':
      return `Calls ${describeCall(check)}${describeTimes(check.times)}`;
    case 'tool_not_called':
      return `Never calls ${describeCall(check)}`;
    case 'tool_order':
      return `Calls ${check.exact ? 'only ' : ''}${check.tools.join(', then ')}`;
    case 'no_tool_error':
      return 'No tool fails';
    case 'json_schema':
      return check.tool
        ? `The arguments of ${check.tool} fit a JSON schema`
        : 'The answer fits a JSON schema';
    case 'max_cost':
      return `Costs at most $${check.dollars}`;
    case 'max_duration':
      return `Takes at most ${check.ms / 1000} s`;
    case 'rubric':
      return `Rubric: ${check.rubric}`;
    case 'scorer':
      return `Scorer ${check.scorer}${check.minScore === undefined ? '' : ` gives at least ${check.minScore}`}`;
  }
}

export function checkLabel(check: Check): string {
  if (check.name) return check.name;
  if (check.turn === undefined) return describe(check);
  return `${describe(check)} (${check.turn === 'last' ? 'last turn' : `turn ${check.turn}`})`;
}
