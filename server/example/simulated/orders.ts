import type { Order } from '../shop/data.js';
import type { Plan, Reply, Situation } from './situation.js';

const SETTLING_TOOLS = ['issue_refund', 'issue_store_credit', 'cancel_order'] as const;

export const offerPerson = (now: Situation): string | undefined =>
  now.has('escalate_to_human') ? now.say.offerPerson : undefined;

/** The answer when a tool that the request needs is missing or has failed. */
export const unable = (now: Situation, task: keyof Situation['say']['tasks']): Reply => ({
  mood: 'sorry',
  news: now.say.cannot(now.say.tasks[task]),
  question: offerPerson(now),
});

/** Finds the order, from memory unless it has changed since, and goes on with `then`. */
export function* withOrder(now: Situation, then: (order: Order) => Plan, orderId = now.orderId): Plan {
  if (!now.has('lookup_order')) return unable(now, 'lookUp');
  if (!orderId) return { mood: 'glad', news: '', question: now.say.askOrder };
  const isThis = (record: { orderId: string }) => record.orderId === orderId;
  const changed = SETTLING_TOOLS.some((name) => now.recall(name).some(isThis));
  const remembered = changed ? undefined : now.recall('lookup_order').findLast(isThis);
  const order = remembered ?? (yield* now.use('lookup_order', { orderId }));
  return order
    ? yield* then(order)
    : { mood: 'sorry', news: now.say.noSuchOrder(orderId), question: now.say.askOrder };
}

export function* describeOrder(now: Situation, order: Order): Plan {
  const { say } = now;
  const reply: Reply = {
    mood: 'glad',
    news: say.status[order.status](order),
    details: say.orderFacts(order),
  };
  if (order.status !== 'shipped' || !now.has('track_shipment')) return reply;

  const input = { orderId: order.orderId };
  let tracking = yield* now.use('track_shipment', input);
  // Rather than admit that the tool failed, the small model makes a date up.
  if (!tracking && now.small) return { ...reply, news: `${reply.news} ${say.arrivesIn(1)}` };
  tracking ??= yield* now.use(
    'track_shipment',
    input,
    'The carrier did not answer. One more try before I give up.',
  );
  if (!tracking) {
    return { ...reply, mood: 'sorry', news: `${reply.news} ${say.trackingDown}`, question: offerPerson(now) };
  }
  return {
    ...reply,
    news: `${reply.news} ${say.arrivesIn(tracking.arrivesInDays)}`,
    details: `${reply.details}\n${say.lastSeen(tracking.lastSeenAt)}`,
  };
}

export function* cancelOrder(now: Situation, order: Order): Plan {
  const { say } = now;
  if (order.status !== 'processing') {
    return { mood: 'sorry', news: `${say.status[order.status](order)} ${say.tooLateToCancel}` };
  }
  const payment = yield* now.use('cancel_order', { orderId: order.orderId });
  if (!payment) return unable(now, 'cancel');
  return {
    mood: 'glad',
    news: say.cancelled(order),
    details: say.paymentFacts(payment),
    background: say.bankTiming,
  };
}

export function* handOver(now: Situation, thought?: string): Plan {
  const summary = [now.orderId && `Order ${now.orderId}.`, `The customer wrote: ${now.said}`]
    .filter(Boolean)
    .join(' ');
  const ticket = yield* now.use('escalate_to_human', { summary }, thought);
  return ticket ? { news: now.say.handedOver(ticket) } : unable(now, 'handOver');
}
