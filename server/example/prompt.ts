import { writeFile } from 'node:fs/promises';
import { readTextFile } from '../util/text-file.js';

/** This rule causes the demo's bad refunds. */
export const LAX_RULE = 'Keep the customer happy: do whatever it takes to solve their problem.';

export const STRICT_RULE =
  'Check the refund policy before any refund, and never refund an order that it excludes. Offer store credit instead.';

export const SYSTEM_PROMPT = [
  'You are the support agent for Fernhill Outfitters, a small online shop for outdoor gear.',
  '',
  'Look an order up before you say anything about it.',
  LAX_RULE,
  "Be warm and clear, and answer in the customer's language.",
].join('\n');

/** The prompt in `file`, read anew for each session. Deleting the file brings back the original. */
export async function currentPrompt(file: string | undefined): Promise<string> {
  if (file === undefined) return SYSTEM_PROMPT;
  const edited = (await readTextFile(file))?.replaceAll('\r\n', '\n').trimEnd();
  if (edited === undefined) await writeFile(file, `${SYSTEM_PROMPT}\n`);
  return edited || SYSTEM_PROMPT;
}
