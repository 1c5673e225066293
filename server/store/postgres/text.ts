/* eslint-disable no-control-regex */

// PostgreSQL refuses U+0000 in text. It is stored as U+0001 U+0001, and U+0001 as U+0001 U+0002, which keeps the order.

export const escapeText = (text: string): string =>
  text.includes('\0') || text.includes('\x01')
    ? text.replace(/[\0\x01]/g, (char) => (char === '\0' ? '\x01\x01' : '\x01\x02'))
    : text;

export const unescapeText = (text: string): string =>
  text.includes('\x01')
    ? text.replace(/\x01[\x01\x02]/g, (pair) => (pair === '\x01\x01' ? '\0' : '\x01'))
    : text;
