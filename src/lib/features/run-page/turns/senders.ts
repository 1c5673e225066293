import type { ArmTurn } from '../../../protocol/run.js';

type Sent = Pick<ArmTurn, 'status' | 'sentBy'>;

const describeAction = ({ status, sentBy }: Sent) =>
  `${status === 'skipped' ? 'skipped' : 'sent'} by ${sentBy ?? 'auto-run'}`;

/** Who sent or skipped a turn, naming the arms only where they differ. Empty if no arm has it. */
export function describeSenders(attempts: [arm: string, Sent | undefined][]): string {
  const actions = attempts.flatMap(([arm, attempt]) =>
    attempt ? [{ arm, text: describeAction(attempt) }] : [],
  );
  const isShared =
    actions.length === attempts.length && actions.every(({ text }) => text === actions[0]?.text);
  const sentence = isShared
    ? (actions[0]?.text ?? '')
    : actions.map(({ arm, text }) => `${arm} ${text}`).join(', ');
  return sentence.charAt(0).toUpperCase() + sentence.slice(1);
}
