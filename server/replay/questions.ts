import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { AgentQuestion } from '../../src/lib/protocol/agents.js';
import type { ArmName } from '../../src/lib/protocol/run.js';
import { AppError } from '../util/errors.js';
import type { Attempt } from '../store/run-store.js';
import type { ActiveRun } from './active-run.js';

interface OpenQuestion {
  question: AgentQuestion & { id: string };
  attempt: Attempt;
  resolve(answer: string): void;
}

const REMEMBERED_ANSWERS = 100;

function describe(question: AgentQuestion, answer: string): { question: string; answer: string } {
  if (question.kind === 'tool_result') return { question: `Result of ${question.tool}`, answer };
  if (question.kind === 'input') return { question: question.title, answer };
  const option = question.options.find(({ id }) => id === answer);
  if (option) return { question: question.title, answer: option.name };
  throw new AppError(
    'invalid',
    `The answer must be one of: ${question.options.map(({ id }) => id).join(', ')}.`,
  );
}

/** What a run's agents are asking people. Each arm shows one question at a time, and each is answered once. */
export class Questions {
  readonly #run: ActiveRun;
  readonly #open = new Map<string, OpenQuestion>();
  readonly #answeredBy = new LRUCache<string, string>({ max: REMEMBERED_ANSWERS });

  constructor(run: ActiveRun) {
    this.#run = run;
  }

  async ask(attempt: Attempt, question: AgentQuestion, signal: AbortSignal): Promise<string> {
    signal.throwIfAborted();
    const id = randomUUID();
    let aborted = () => {};
    try {
      return await new Promise<string>((resolve, reject) => {
        signal.addEventListener('abort', (aborted = () => reject(signal.reason)));
        this.#open.set(id, { question: { ...question, id }, attempt, resolve });
        this.#show(attempt.arm);
      });
    } finally {
      signal.removeEventListener('abort', aborted);
      this.#open.delete(id);
      this.#show(attempt.arm);
    }
  }

  /** The answer is committed before the agent hears it. */
  async answer(arm: ArmName, questionId: string, answer: string, by: string): Promise<void> {
    const open = this.#open.get(questionId);
    const earlier = this.#answeredBy.get(questionId);
    if (earlier) throw new AppError('conflict', `${earlier} has already answered this.`);
    if (open?.attempt.arm !== arm)
      throw new AppError('conflict', `The ${arm} arm is not asking this question.`);

    const entry = { ...describe(open.question, answer), by };
    this.#answeredBy.set(questionId, by);
    try {
      const { attempt } = open;
      await this.#run.update((draft) =>
        draft.patch(attempt, { turn: { answers: [...attempt.turn.answers, entry] } }),
      );
    } catch (error) {
      this.#answeredBy.delete(questionId);
      throw error;
    }
    open.resolve(answer);
  }

  #show(arm: ArmName): void {
    this.#run.questions[arm] = [...this.#open.values()].find(({ attempt }) => attempt.arm === arm)?.question;
    this.#run.publishState();
  }
}
