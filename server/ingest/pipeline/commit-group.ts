import type { Settings } from '../../../src/lib/protocol/settings.js';
import type { IngestReceipt } from '../../store/telemetry-store.js';
import { isOutage } from '../../util/errors.js';
import type { PreparedRequest } from './prepare.js';
import { importedState, removeReplaced } from './replace-imported.js';
import type { Writer } from './writer.js';

export interface WaitingRequest {
  prepared: PreparedRequest;
  resolve(receipt: IngestReceipt): void;
  reject(error: unknown): void;
}

/** Commits requests in one transaction, and answers each. Only the first may be an import. Never rejects. */
export async function commitGroup(
  writer: Writer,
  group: WaitingRequest[],
  retention: Settings['retention'],
): Promise<void> {
  const first = group[0]?.prepared;
  if (!first) return;
  try {
    const { result: replacement, sessionIds } = await writer.changeRecords(async (changes) => {
      const replacement = first.imported && (await removeReplaced(changes, first.batch, first.imported));
      await changes.add(group.map(({ prepared }) => prepared.batch));
      return replacement;
    });
    const imported = replacement && {
      ...replacement,
      ...(await importedState(writer.database.sql, sessionIds[0] ?? [], retention)),
    };
    group.forEach(({ prepared: { batch, rejected, warnings, found }, resolve }, at) =>
      resolve({
        spans: batch.spans.length,
        logs: batch.logs.length,
        rejected,
        warnings,
        sessionIds: sessionIds[at] ?? [],
        ...(found && { found }),
        ...(at === 0 && imported && { imported }),
      }),
    );
  } catch (error) {
    if (group.length === 1 || isOutage(error)) for (const { reject } of group) reject(error);
    // Retry the requests one by one, so that one bad request does not fail the others.
    else for (const request of group) await commitGroup(writer, [request], retention);
  }
}
