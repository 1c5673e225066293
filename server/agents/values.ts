import { stringifyJson, tryParseJson, type Json } from '../../src/lib/protocol/json.js';

export const asText = (value: Json): string => (typeof value === 'string' ? value : stringifyJson(value));

/** The JSON object or array that a tool's text spells, or else the text. */
export const fromText = (text: string): Json => (/^\s*[[{]/.test(text) && tryParseJson(text)) || text;
