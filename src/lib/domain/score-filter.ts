import { tryParseJson } from './json.js';

export const SCORE_OPERATORS = ['=', '<', '<=', '>', '>='] as const;

export interface ScoreCondition {
  name: string;
  operator: (typeof SCORE_OPERATORS)[number];
  value: string;
}

const EXPRESSION = /^("(?:[^"\\]|\\.)*"\s*|[^<>=]+)(<=|>=|[<>=])(.*)$/s;

/** The number that a text spells in decimal, or null. */
export function decimalIn(text: string): number | null {
  return /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(text) && Number.isFinite(Number(text))
    ? Number(text)
    : null;
}

/** Reads a filter such as `reward<1`. A name that holds an operator is written as a JSON string. */
export function parseScoreCondition(expression: string): ScoreCondition | null {
  const [, left = '', sign, right = ''] = EXPRESSION.exec(expression.trim()) ?? [];
  const operator = SCORE_OPERATORS.find((each) => each === sign);
  const name = left.startsWith('"') ? tryParseJson(left) : left.trim();
  const value = right.trim();
  if (!operator || typeof name !== 'string' || !name || !value) return null;
  return operator === '=' || decimalIn(value) !== null ? { name, operator, value } : null;
}

export function formatScoreCondition({ name, operator, value }: ScoreCondition): string {
  return `${/^"|[<>=]/.test(name) ? JSON.stringify(name) : name}${operator}${value}`;
}
