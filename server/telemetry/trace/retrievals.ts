import { readDocuments } from '../content/documents.js';
import type { MaybeJson } from '../content/values.js';
import type { RetrievalStep } from '../fragment.js';
import type { ContentReader } from './content.js';
import { spanNameOf, stepOf } from './read-steps.js';
import type { Scope } from './scopes.js';
import type { TreeNode } from './tree.js';
import { questionArgument } from './typed-input.js';

const viewDocuments = (raw: MaybeJson) => ({ found: readDocuments(raw) });
const viewQuery = (raw: MaybeJson) => ({ query: questionArgument(raw)?.text ?? null });

const documentsOf = (node: TreeNode | null, reader: ContentReader) =>
  node?.parsed.kind === 'retrieval'
    ? reader.view(node.parsed.output, 'documents', viewDocuments).found
    : undefined;

/** Reads a search for documents. A retriever that passes on all of another's documents is listed alone. */
export function readRetrieval(
  node: TreeNode,
  scope: Scope,
  reader: ContentReader,
): RetrievalStep | undefined {
  const found = documentsOf(node, reader);
  const parent = node.parent?.sessionId === node.sessionId ? node.parent : null;
  if (!found || documentsOf(parent, reader)?.documents.length === found.documents.length) return undefined;
  return {
    ...stepOf(node, scope),
    name: spanNameOf(node) ?? 'retrieval',
    query: reader.view(node.parsed.input, 'query', viewQuery).query,
    ...found,
  };
}
