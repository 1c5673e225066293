import type {
  ComparisonAnalysis,
  ComparisonAnalysisState,
  PairAnalysis,
  TurnComparison,
} from '../../../src/lib/protocol/analysis.js';
import { runFor, variantsIn } from '../../../src/lib/domain/comparisons.js';
import type { VariantName } from '../../../src/lib/protocol/arm-names.js';
import type { PairResults } from '../../../src/lib/protocol/review.js';
import type { RunDetail } from '../../../src/lib/protocol/run.js';
import { SingleFlight, type Flight } from '../../leases/single-flight.js';
import type { StoredRunAnalysis } from '../../store/analysis-store.js';
import { found } from '../../util/errors.js';
import { withRetry } from '../../util/retry.js';
import type { AnalysisDeps } from '../deps.js';
import { configuredModel } from '../prompts.js';
import { analyzeRun } from './analyze.js';
import { pairTurns, digestOfPairs, requirePairedTurns } from './paired-turns.js';

function agreementWith(votes: PairResults | null, turns: TurnComparison[]): ComparisonAnalysis['agreement'] {
  const verdicts = new Map(turns.map(({ turn, verdict }) => [turn, verdict]));
  const agreements = (votes?.turns ?? []).flatMap(({ turn, votes: cast }) =>
    verdicts.get(turn) ? cast.map(({ choice }) => choice === verdicts.get(turn)) : [],
  );
  const agreed = agreements.filter(Boolean).length;
  return agreements.length > 0
    ? { votes: agreements.length, agreed, share: agreed / agreements.length }
    : null;
}

/** Analyses runs: compares the original, the control and each variant, and tests the hypothesis. */
export class RunAnalyses {
  readonly #inFlight: SingleFlight<void>;
  readonly #deps: AnalysisDeps;

  constructor(deps: AnalysisDeps) {
    this.#deps = deps;
    this.#inFlight = new SingleFlight(deps.leases, 'run-analysis');
  }

  /** With several variants, it analyses each one that has a turn to compare, and keeps nothing unless all succeed. */
  async analyze(runId: string): Promise<ComparisonAnalysis> {
    const run = await this.#run(runId);
    const comparable = variantsIn(run).filter((arm) => pairTurns(runFor(run, arm)).judged.length > 0);
    const comparisons = (comparable.length > 0 ? comparable : (['variant'] as const)).map((arm) => {
      const pair = runFor(run, arm);
      const paired = requirePairedTurns(pair);
      // The digest is computed first, since a run that is still playing can change during the model calls.
      return { arm, pair, paired, digest: digestOfPairs(paired) };
    });
    const work = async ({ signal, waited }: Flight) => {
      if (waited && (await this.get(runId))?.stale === false) return;
      const analysed = [];
      for (const { arm, pair, paired, digest } of comparisons)
        analysed.push({
          arm,
          digest,
          analysis: await analyzeRun(pair, paired, configuredModel(this.#deps), signal),
        });
      const { analysis, digest } = analysed[0]!;
      const stored = { analysis, digest, ...(run.variants && { variants: analysed }) };
      await withRetry('An analysis', () => this.#deps.store.runs.save(stored), signal);
    };
    await this.#inFlight.run(runId, work, () =>
      this.#deps.notices.publish({ topic: 'analysis', sessionIds: [], runId }),
    );
    return found(await this.get(runId), `run "${runId}"`);
  }

  /**
   * Agreement with the votes is computed on each read, so votes are never stored with an analysis or shown before the
   * reveal.
   */
  async get(runId: string): Promise<ComparisonAnalysis | null> {
    const stored = await this.#deps.store.runs.load(runId);
    if (!stored) return null;
    const [run, votes] = [await this.#run(runId), await this.#deps.votes(runId)];
    const read = (arm: VariantName, { analysis, digest }: StoredRunAnalysis): PairAnalysis => {
      const stale = digestOfPairs(pairTurns(runFor(run, arm))) !== digest;
      // Votes refer to the current answers, so they cannot be compared with a stale analysis.
      const cast = votes?.variants?.find((it) => it.arm === arm) ?? votes;
      return { ...analysis, stale, agreement: stale ? null : agreementWith(cast, analysis.turns) };
    };
    if (!stored.variants) return read('variant', stored);
    const variants = stored.variants.map(({ arm, ...own }) => ({ arm, ...read(arm, own) }));
    const { arm, ...first } = variants[0]!;
    return { ...first, variants };
  }

  async exists(runId: string): Promise<boolean> {
    return (await this.#deps.store.runs.load(runId)) !== null;
  }

  async state(runId: string): Promise<ComparisonAnalysisState> {
    found(await this.#deps.runs.sessionIds(runId), `run "${runId}"`);
    return { running: await this.#inFlight.has(runId), analysis: await this.get(runId) };
  }

  close(): Promise<void> {
    return this.#inFlight.close();
  }

  async #run(runId: string): Promise<RunDetail> {
    return found(await this.#deps.runs.get(runId), `run "${runId}"`);
  }
}
