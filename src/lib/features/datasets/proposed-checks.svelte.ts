import { api } from '$lib/client/api.js';
import { Resource } from '$lib/client/resource.svelte.js';
import { StoredForm } from '$lib/client/stored-form.svelte.js';
import { stringifyJson } from '$lib/domain/json.js';
import type { Check } from '$lib/protocol/checks.js';
import { MAX_NOTE_LENGTH } from '$lib/protocol/dataset-limits.js';
import type { CheckProposals, ProposalInput, ProposedCheck } from '$lib/protocol/datasets.js';
import type { ArmName } from '$lib/protocol/run.js';

const DEBOUNCE_MS = 300;

export interface RunSource {
  id: string;
  arms: { name: ArmName; label: string }[];
}

type Basis = 'recording' | 'correction' | ArmName;

/** Null stands for a field that nobody has touched, which follows what the session's scores say. */
interface Fields {
  basis: Basis | null;
  turn: number | null;
  answer: string | null;
  ticks: Record<string, boolean>;
}

/** The checks that are proposed for one new case, and which are ticked. Create it while a component initialises. */
export class ProposedChecks {
  readonly #form: StoredForm<Fields>;
  readonly #source: ProposalInput;
  readonly #first: Resource<CheckProposals>;
  readonly #latest: Resource<CheckProposals | undefined>;

  constructor(key: string, source: ProposalInput) {
    this.#source = source;
    this.#form = new StoredForm<Fields>(`${key}:proposals`, {
      basis: null,
      turn: null,
      answer: null,
      ticks: {},
    });
    this.#first = new Resource((signal) => api.post('/api/check-proposals', source, signal));
    this.#latest = new Resource(async (signal) => {
      if (!this.#first.value) return;
      const input = this.#input();
      if (this.#form.value.answer !== null) await new Promise((resolve) => setTimeout(resolve, DEBOUNCE_MS));
      return api.post('/api/check-proposals', input, signal);
    });
  }

  get value(): CheckProposals | undefined {
    return this.#latest.value;
  }

  get error(): Error | null {
    return this.#first.error ?? this.#latest.error;
  }

  get complaint(): CheckProposals['complaint'] {
    return this.#first.value?.complaint ?? null;
  }

  get basis(): Basis {
    return this.#form.value.basis ?? (this.complaint ? 'correction' : 'recording');
  }

  set basis(basis: Basis) {
    this.#form.value.basis = basis;
  }

  get turn(): number {
    const { correction, complaint, turns } = this.#first.value ?? {};
    return this.#form.value.turn ?? correction?.turn ?? complaint?.turn ?? turns?.length ?? 1;
  }

  set turn(turn: number) {
    this.#form.value.turn = turn;
  }

  get answer(): string {
    return this.#form.value.answer ?? this.#first.value?.correction?.answer ?? '';
  }

  set answer(answer: string) {
    this.#form.value.answer = answer;
  }

  /** Why the case exists, for whoever later finds it failing. */
  get note(): string {
    const { correction } = this.#input();
    if (correction)
      return `Corrected answer for turn ${correction.turn}: ${correction.answer}`.slice(0, MAX_NOTE_LENGTH);
    return this.complaint?.comment?.slice(0, MAX_NOTE_LENGTH) ?? '';
  }

  isTicked({ check, suggested }: ProposedCheck): boolean {
    return this.#form.value.ticks[stringifyJson(check)] ?? suggested;
  }

  tick({ check }: ProposedCheck, ticked: boolean): void {
    this.#form.value.ticks[stringifyJson(check)] = ticked;
  }

  /** The ticked checks. They are fetched now if the list lags behind what was typed. */
  async chosen(): Promise<Check[]> {
    const isCurrent = this.value && !this.#latest.loading && !this.error;
    const input = this.#first.value ? this.#input() : this.#source;
    const { proposals } = isCurrent ? this.value! : await api.post('/api/check-proposals', input);
    return proposals.filter((it) => this.isTicked(it)).map(({ check }) => check);
  }

  discard(): void {
    this.#form.discard();
  }

  #input(): ProposalInput {
    const { basis, turn, answer } = this;
    return {
      ...this.#source,
      arm: basis === 'recording' || basis === 'correction' ? undefined : basis,
      correction: basis === 'correction' && answer.trim() ? { turn, answer } : null,
    };
  }
}
