import { withinSeconds } from '../../agents/limits.js';
import { messageOf } from '../../common/errors.js';
import { digestOf } from '../digest.js';
import type { AnalysisParts } from '../parts.js';
import type { Subject } from './subject.js';

/** About 2,000 tokens, which the smaller embedding models take. */
const MOST_BYTES = 6000;
const MOST_SECONDS = 20;

function textOf({ turns }: Subject): string {
  const tools = new Set(turns.flatMap(({ toolCalls }) => toolCalls.map(({ name }) => name)));
  const lines = [
    [...tools].join(' '),
    ...turns.map(({ userInput }) => userInput),
    ...turns.map(({ output }) => output),
  ];
  const text = lines.filter(Boolean).join('\n').slice(0, MOST_BYTES);
  return Buffer.from(text).toString('utf8', 0, MOST_BYTES);
}

/** Stores a session's vector, unless `known` says that it is there. Never rejects. */
export async function embedSession(
  { models, telemetry }: AnalysisParts,
  { sessionId, subject, known }: { sessionId: string; subject: Subject; known: string | null },
  signal: AbortSignal,
): Promise<{ embedded: string | null; error: string | null }> {
  const embedder = models.embedder();
  const text = textOf(subject);
  if (!embedder || !text || subject.runId !== null) return { embedded: known, error: null };
  const embedded = digestOf([embedder.name, text]);
  if (embedded === known) return { embedded, error: null };
  try {
    const [values = []] = await withinSeconds(MOST_SECONDS, embedder.name, signal, (limit) =>
      embedder.embed([text], limit),
    );
    if (!values.some(Boolean) || !values.every((value) => Number.isFinite(Math.fround(value)))) {
      return {
        embedded: known,
        error: `${embedder.name} gave a vector that is empty or not made of numbers.`,
      };
    }
    await telemetry.saveVector(sessionId, { model: embedder.name, values });
    return { embedded, error: null };
  } catch (error) {
    return { embedded: known, error: messageOf(error) };
  }
}
