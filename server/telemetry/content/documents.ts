import { isJsonObject } from '../../../src/lib/domain/json.js';
import type { RetrievedDocument } from '../../../src/lib/protocol/conversation.js';
import type { Json } from '../../../src/lib/protocol/json.js';
import { asId, asNumber, asObject, asText, firstOf, parseIfJson, toText, type MaybeJson } from './values.js';

// A fragment is read whenever its session is, so it keeps only this much. The span keeps everything.
export const MAX_DOCUMENTS = 100;
export const MAX_DOCUMENT_CHARS = 2000;

const LIST_KEYS = ['documents', 'docs', 'nodes', 'results', 'matches', 'output', 'outputs'];
const TEXT_KEYS = ['content', 'page_content', 'pageContent', 'text', 'document', 'chunk'];
const ID_KEYS = ['id', 'id_', 'doc_id', 'node_id', 'chunk_id'];
const SCORE_KEYS = ['score', 'relevance_score', 'relevanceScore', 'similarity', 'distance'];
const SOURCE_KEYS = ['source', 'doc_uri', 'url', 'file_name', 'file_path', 'title'];

function readDocument(item: Json): RetrievedDocument {
  // LangChain's search with scores returns pairs.
  const [value = null, pairedScore] = Array.isArray(item) ? item : [item];
  const outer = asObject(value);
  const fields = { ...outer, ...asObject([outer.document, outer.node, outer.kwargs].find(isJsonObject)) };
  const metadata = asObject(fields.metadata ?? fields.meta);
  const field = <T>(keys: string[], read: (value: MaybeJson) => T | undefined) =>
    firstOf(fields, keys, read) ?? firstOf(metadata, keys, read) ?? null;
  const id = field(ID_KEYS, asId);
  const text = field(TEXT_KEYS, asText) ?? (id === null ? toText(value) : '');
  const isCut = text.length > MAX_DOCUMENT_CHARS;
  return {
    id,
    text: isCut ? text.slice(0, MAX_DOCUMENT_CHARS).replace(/[\ud800-\udbff]$/, '') : text,
    ...(isCut && { isCut }),
    score: asNumber(pairedScore) ?? field(SCORE_KEYS, asNumber),
    source: field(SOURCE_KEYS, asText),
  };
}

/** Parses what a retriever returned. Undefined if that is not a list, as when it was not recorded. */
export function readDocuments(
  raw: MaybeJson,
): { documents: RetrievedDocument[]; omitted?: number } | undefined {
  const value = parseIfJson(raw);
  const list = [value, ...LIST_KEYS.map((key) => asObject(value)[key])].find((item) => Array.isArray(item));
  if (!list) return undefined;
  const documents = list.slice(0, MAX_DOCUMENTS).map(readDocument);
  return { documents, ...(list.length > MAX_DOCUMENTS && { omitted: list.length - MAX_DOCUMENTS }) };
}
