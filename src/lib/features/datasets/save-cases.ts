import { api, apiUrl } from '$lib/client/api.js';
import type { CaseInput, DatasetReceipt } from '$lib/protocol/datasets.js';

/** Copying a session takes a moment, so many are sent in several requests, which gives the progress. */
const BATCH_SIZE = 100;

interface Options {
  proposeChecks?: boolean;
  onprogress?: (done: number, datasetId: string) => void;
}

/** Adds cases to a dataset, or to a new one, and returns one receipt for all of them. */
export async function saveCases(
  target: { id: string } | { name: string; note?: string },
  all: CaseInput[],
  { proposeChecks, onprogress }: Options = {},
): Promise<DatasetReceipt> {
  const receipts: DatasetReceipt[] = [];
  for (let start = 0; start < all.length; start += BATCH_SIZE) {
    const body = { cases: all.slice(start, start + BATCH_SIZE), proposeChecks };
    const to = receipts[0] ?? target;
    const receipt =
      'id' in to
        ? await api.post(apiUrl('/api/datasets/:id/cases', { id: to.id }), body)
        : await api.post('/api/datasets', { ...to, ...body });
    receipts.push(receipt);
    onprogress?.(start + body.cases.length, receipt.id);
  }
  return {
    ...receipts.at(-1)!,
    caseCount: receipts.reduce((sum, { caseCount }) => sum + caseCount, 0),
    refused: receipts.flatMap(({ refused }) => refused),
    warnings: receipts.flatMap(({ warnings }) => warnings),
  };
}
