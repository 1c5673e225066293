import type { VariantName } from '../../src/lib/protocol/arm-names.js';
import type { TurnRef } from '../../src/lib/protocol/experiment-review.js';
import type { Reveal } from './review-store.js';

export interface Assignment extends TurnRef {
  personId: string;
}

/** The judge's score for one variant in one run, and the answers that it was given for. */
export interface JudgePreference {
  runId: string;
  arm: VariantName;
  fingerprint: string;
  score: number;
}

/** What people's review adds to an experiment. The votes themselves belong to its runs. */
export interface ExperimentReviewStore {
  state(experimentId: string): Promise<{ votesPerTurn: number | null; reveal: Reveal | null }>;
  setVotesPerTurn(experimentId: string, votesPerTurn: number | null): Promise<void>;
  /** Only the first reveal counts. */
  reveal(experimentId: string, reveal: Reveal): Promise<void>;

  assignments(experimentId: string): Promise<Assignment[]>;
  assign(experimentId: string, assignments: Assignment[]): Promise<void>;
  /** Removes one person's assignments, or everyone's. */
  unassign(experimentId: string, personId?: string): Promise<void>;

  preferences(experimentId: string): Promise<JudgePreference[]>;
  savePreference(experimentId: string, preference: JudgePreference): Promise<void>;
}
