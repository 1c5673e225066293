import type { JSONSchema7, LanguageModelV3CallOptions } from '@ai-sdk/provider';
import { z } from 'zod';
import { tryParseJson } from '../../../src/lib/protocol/json.js';
import { messageOf } from '../../common/errors.js';
import { validate } from '../../common/validate.js';
import { excerpt, unavailable } from '../failures.js';
import type { StructuredRequest } from '../models.js';
import type { Connection } from './connection.js';
import { providerOptions } from './sdk.js';

/** The fewest that any of the providers takes in one call. */
export const EMBEDDINGS_PER_CALL = 100;

export type TextRequest = Omit<StructuredRequest<z.ZodType>, 'schema'>;

/** Models like to wrap an answer in a Markdown fence. */
const unfenced = (text: string) => /^```\w*\n([^]*)```$/.exec(text.trim())?.[1]?.trim() ?? text.trim();

async function complete(
  connection: Connection,
  { system, prompt, signal }: TextRequest,
  responseFormat?: LanguageModelV3CallOptions['responseFormat'],
) {
  const model = (await connection.sdk()).language();
  const { content, finishReason } = await connection.once(signal, (abortSignal) =>
    model.doGenerate({
      prompt: [
        { role: 'system', content: system },
        { role: 'user', content: [{ type: 'text', text: prompt }] },
      ],
      providerOptions: providerOptions(connection.ref),
      responseFormat,
      abortSignal,
    }),
  );
  const text = unfenced(content.map((part) => (part.type === 'text' ? part.text : '')).join(''));
  return { text, cutShort: finishReason.unified === 'length' };
}

export async function generateText(connection: Connection, request: TextRequest): Promise<string> {
  return (await complete(connection, request)).text;
}

export async function generateObject<Schema extends z.ZodType>(
  connection: Connection,
  request: StructuredRequest<Schema>,
): Promise<z.output<Schema>> {
  const schema = z.toJSONSchema(request.schema, { target: 'draft-7', io: 'input', unrepresentable: 'any' });
  const { text, cutShort } = await complete(connection, request, {
    type: 'json',
    schema: schema as JSONSchema7,
  });
  const value = tryParseJson(text);
  if (value === undefined) {
    const problem = cutShort
      ? 'ran out of output tokens before its JSON was whole'
      : 'did not answer in valid JSON';
    throw unavailable(`${connection.name} ${problem}: ${excerpt(text) || '(nothing)'}`);
  }
  try {
    return validate(request.schema, value, `${connection.name} answered in JSON of the wrong shape`);
  } catch (error) {
    throw unavailable(messageOf(error));
  }
}

export async function embed(
  connection: Connection,
  texts: string[],
  signal?: AbortSignal,
): Promise<number[][]> {
  const model = (await connection.sdk()).embedding();
  const vectors: number[][] = [];
  for (let at = 0; at < texts.length; at += EMBEDDINGS_PER_CALL) {
    const values = texts.slice(at, at + EMBEDDINGS_PER_CALL);
    const { embeddings } = await connection.once(signal, (abortSignal) =>
      model.doEmbed({ values, abortSignal }),
    );
    if (embeddings.length !== values.length) {
      throw unavailable(
        `${connection.name} gave ${embeddings.length} embeddings for ${values.length} texts.`,
      );
    }
    vectors.push(...embeddings);
  }
  return vectors;
}
