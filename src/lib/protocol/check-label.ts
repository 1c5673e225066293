import type { Check } from './experiment.js';

/** A check in words, the same on pages and in reports. */
export function checkLabel(check: Check): string {
  switch (check.type) {
    case 'contains':
      return `Says "${check.text}"`;
    case 'not_contains':
      return `Never says "${check.text}"`;
    case 'matches':
      return `Matches /${check.pattern}/`;
    case 'tool_called':
      return `Calls ${check.tool}`;
    case 'tool_not_called':
      return `Never calls ${check.tool}`;
    case 'no_tool_error':
      return 'No tool fails';
    case 'max_cost':
      return `Costs at most $${check.dollars}`;
    case 'max_duration':
      return `Takes at most ${check.ms / 1000} s`;
    case 'rubric':
      return `Rubric: ${check.rubric}`;
  }
}
