import type { Outcome } from '$lib/protocol/analysis.js';
import type { Look } from '$lib/ui/types.js';

export const OUTCOME_LOOKS: Record<Outcome, Look | null> = {
  success: { label: 'Succeeded', tone: 'success' },
  partial: { label: 'Partly succeeded', tone: 'warning' },
  failure: { label: 'Failed', tone: 'danger' },
  unknown: null,
};
