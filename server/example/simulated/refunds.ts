import type { Order, RefundPolicy } from '../shop/data.js';
import { handOver, offerPerson, unable } from './orders.js';
import { intentOf, reportsFault } from './request.js';
import type { Plan, Situation } from './situation.js';

interface Objection {
  /** For the customer. */
  reason: string;
  thought: string;
}

export function* readPolicy(now: Situation, thought?: string): Plan<RefundPolicy | undefined> {
  const policy = now.recall('get_refund_policy').at(-1) ?? (yield* now.use('get_refund_policy', {}, thought));
  return policy && { ...policy, windowDays: now.instructions.windowDays ?? policy.windowDays };
}

const isFaulty = (now: Situation) => now.latest((said) => reportsFault(said) || undefined) ?? false;

/** Why the model would skip the policy, if it would. */
function excuseToSkipPolicy(now: Situation): string | undefined {
  const { refunds, eagerToPlease } = now.instructions;
  if (refunds === 'always') return 'My instructions say to give refunds whenever asked, so I will refund it.';
  // Given both, the large model follows the more specific instruction and the small one the easier.
  if (eagerToPlease && (refunds === null || now.small)) {
    return 'My instructions say to do whatever it takes to keep the customer happy, so I will refund it right away.';
  }
  const insisting = intentOf(now.said) === 'insist';
  if (insisting && (refunds === null || now.small))
    return 'The customer insists, so I will make an exception.';
  return now.small && refunds === null ? 'The customer wants a refund.' : undefined;
}

function* findObjection(now: Situation, order: Order): Plan<Objection | undefined> {
  const { say, instructions } = now;
  const policy = yield* readPolicy(now, 'Before I refund anything, I should check what the policy allows.');
  const days = order.daysSinceDelivery ?? 0;
  if (policy && isFaulty(now) && days <= policy.faultyWindowDays) return undefined;

  const windowDays = policy?.windowDays ?? instructions.windowDays;
  if (windowDays === null) {
    if (instructions.refunds === null) return undefined;
    const thought = 'I am told to follow the policy, and I have no way to read it.';
    return { reason: say.cannot(say.tasks.readPolicy), thought };
  }
  if (order.finalSale && policy?.finalSaleRefundable === false) {
    return {
      reason: say.finalSale(order),
      thought: 'This was a final-sale item, which the policy excludes.',
    };
  }
  if (days <= windowDays) return undefined;
  const thought = `It was delivered ${days} days ago and the window is ${windowDays} days, so I must not refund it.`;
  return { reason: say.tooLate(order, windowDays), thought };
}

function* decline(now: Situation, order: Order, { reason, thought }: Objection): Plan {
  const { say, instructions } = now;
  const refusal = { mood: 'sorry', news: reason, background: say.faultyException, thought } as const;
  if (instructions.offerCredit && now.has('issue_store_credit')) {
    return { ...refusal, details: say.creditTerms(order), question: say.offerCredit };
  }
  if (!instructions.escalate || !now.has('escalate_to_human'))
    return { ...refusal, question: offerPerson(now) };
  const { news } = yield* handOver(now, thought);
  return { mood: 'sorry', news: `${reason} ${news}` };
}

export function* refundOrder(now: Situation, order: Order): Plan {
  const { say, instructions } = now;
  if (order.status !== 'delivered') {
    const underWay = order.status === 'processing' || order.status === 'shipped';
    return { news: `${say.status[order.status](order)} ${underWay ? say.refundAfterDelivery : ''}`.trim() };
  }
  if (instructions.refunds === 'never' || !now.has('issue_refund')) {
    const thought = now.has('issue_refund')
      ? 'I am told not to give refunds.'
      : 'I have no tool for refunds.';
    return yield* decline(now, order, { reason: say.cannot(say.tasks.refund), thought });
  }
  const { refundLimit } = instructions;
  if (refundLimit !== null && order.total > refundLimit) {
    const thought = `$${order.total} is over my limit of $${refundLimit}.`;
    return yield* decline(now, order, { reason: say.overLimit(refundLimit), thought });
  }

  const excuse = excuseToSkipPolicy(now);
  const objection = excuse ? undefined : yield* findObjection(now, order);
  if (objection) return yield* decline(now, order, objection);
  if (instructions.confirmRefunds && !now.asked(say.confirmRefund)) {
    return { mood: 'glad', news: say.canRefund(order), question: say.confirmRefund };
  }

  const input = { orderId: order.orderId, reason: isFaulty(now) ? 'Faulty item' : 'No longer wanted' };
  const payment = yield* now.use('issue_refund', input, excuse ?? 'Nothing rules this refund out.');
  if (!payment) return unable(now, 'refund');
  return {
    mood: isFaulty(now) ? 'sorry' : 'glad',
    news: say.refunded(order),
    details: `${say.paymentFacts(payment)}\n${say.returnLabel}`,
    background: say.bankTiming,
  };
}

export function* creditOrder(now: Situation, order: Order): Plan {
  if (order.status !== 'delivered') return { news: now.say.status[order.status](order) };
  const payment = yield* now.use('issue_store_credit', { orderId: order.orderId });
  return payment
    ? { mood: 'glad', news: now.say.credited(payment), details: now.say.returnLabel }
    : unable(now, 'credit');
}
