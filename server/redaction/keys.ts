export interface KeyRule {
  matches(key: string): boolean;
  /** The rule has no `*`, so it was written for this very key. */
  exact: boolean;
}

const COUNT_KEY = /tokens|token[._]?(count|usage)|first[._]?token/i;
const ID_KEY = /(^|[._])(session|conversation|thread|user|enduser)([._]?id)?$/i;

/** Whether a key holds a count of model tokens, which a rule for secret tokens should leave alone. */
export const isCountKey = (key: string): boolean => COUNT_KEY.test(key);

/** Whether a key says which session or user a record belongs to. */
export const isIdKey = (key: string): boolean => ID_KEY.test(key);

/** Matches a key that is `rule` or ends in it after a dot. In a rule, `*` stands for any characters. */
function keyRule(rule: string): KeyRule {
  const [first = '', ...rest] = `.${rule.toLowerCase()}`.split('*');
  const last = rest.pop();
  function matches(key: string): boolean {
    const dotted = `.${key.toLowerCase()}`;
    if (last === undefined) return dotted.endsWith(first);
    let at = 0;
    for (const piece of [first, ...rest]) {
      at = dotted.indexOf(piece, at);
      if (at === -1) return false;
      at += piece.length;
    }
    return dotted.slice(at).endsWith(last);
  }
  return { matches, exact: last === undefined };
}

/** The keys in one entry of the settings. People often type several, with commas between them. */
export const keysIn = (entry: string): string[] =>
  entry
    .split(/[,;]/)
    .map((key) => key.trim())
    .filter(Boolean);

/** An entry also counts whole, since a key may itself hold a comma. */
export const keyRules = (entries: string[]): KeyRule[] =>
  [...new Set(entries.flatMap((entry) => [entry, ...keysIn(entry)]))].map(keyRule);
