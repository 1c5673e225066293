import type { Outcome } from '$lib/protocol/analysis.js';
import type { Look } from '$lib/ui/types.js';

export const OUTCOME_LOOKS: Record<Outcome, Look | null> = {
  success: { label: 'Went well', tone: 'success' },
  partial: { label: 'Went partly well', tone: 'warning' },
  failure: { label: 'Went badly', tone: 'danger' },
  unknown: null,
};
