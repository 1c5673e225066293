import { msBefore } from '../time.js';
import { byTime, type TreeNode } from './tree.js';

/**
 * Joins the two spans of a streamed call: one for the request, which ends as the stream opens, and an instant one
 * for the reply, which repeats the request. The reply's span becomes the call.
 */
export function joinStreams(nodes: TreeNode[]): void {
  const waiting = new Map<string, TreeNode[]>();
  for (const node of nodes.filter(({ parsed }) => parsed.streamPart).sort(byTime)) {
    const { parsed } = node;
    const key = node.record.stream ?? '';
    if (parsed.streamPart === 'reply') {
      const request = waiting.get(key)?.pop();
      node.start = request?.start ?? msBefore(node.end, parsed.durationMs ?? 0);
      // The reply alone does not say how long the provider took to answer.
      if (request) request.parsed = { kind: 'other' };
      else parsed.isUntimed = true;
    } else if (parsed.error !== undefined) continue;
    // A request that began its trace has its reply in another one.
    else if (!node.record.parentId) node.parsed = { kind: 'other' };
    else if (!waiting.get(key)?.push(node)) waiting.set(key, [node]);
  }
}
