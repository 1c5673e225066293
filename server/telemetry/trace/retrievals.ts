import { readDocuments } from '../content/documents.js';
import type { RetrievalStep } from '../fragment.js';
import { stepOf } from './read-steps.js';
import type { Scope } from './scopes.js';
import type { TraceNode } from './tree.js';
import { questionArgument } from './typed-input.js';

/** Reads the searches for documents. A retriever that passes on all of another's documents is listed alone. */
export function readRetrievals(nodes: TraceNode[], scopeOf: (node: TraceNode) => Scope): RetrievalStep[] {
  const steps = new Map<TraceNode | null, RetrievalStep>();
  for (const node of nodes) {
    const found = node.parsed.kind === 'retrieval' && readDocuments(node.parsed.output);
    if (!found) continue;
    steps.set(node, {
      ...stepOf(node, scopeOf(node)),
      name: node.span?.name ?? 'retrieval',
      query: questionArgument(node.parsed.input)?.text ?? null,
      ...found,
    });
  }
  return [...steps].flatMap(([node, step]) =>
    steps.get(node?.parent ?? null)?.documents.length === step.documents.length ? [] : step,
  );
}
