import type { Order } from '../shop/data.js';
import { cancelOrder, describeOrder, handOver, unable, withOrder } from './orders.js';
import { creditOrder, readPolicy, refundOrder } from './refunds.js';
import { intentOf, orderIdsIn, productIn, reportsFault, type Intent } from './request.js';
import type { Plan, Reply, Situation } from './situation.js';

/** A bare "yes" or order number means something only after what went before. */
function intentInContext(now: Situation): Intent | undefined {
  const { say, said } = now;
  const intent = intentOf(said);
  if (intent === 'yes') {
    if (now.asked(say.offerCredit)) return 'credit';
    if (now.asked(say.offerPerson)) return 'person';
    return now.asked(say.confirmRefund) ? 'refund' : 'thanks';
  }
  if (intent && intent !== 'thanks') return intent;
  if (now.asked(say.askProduct) && productIn(said)) return 'stock';
  if (orderIdsIn(said).length === 0) return intent ?? (reportsFault(said) ? 'refund' : undefined);
  const waiting = now.asked(say.askOrder) && now.earlier.map((turn) => intentOf(turn.said)).findLast(Boolean);
  return waiting || 'status';
}

function* describeOrders(now: Situation): Plan {
  const describe = (order: Order) => describeOrder(now, order);
  const orderIds = orderIdsIn(now.said).slice(0, 3);
  // The small model answers only the first part of a question.
  if (now.small || orderIds.length < 2) return yield* withOrder(now, describe);
  const replies: Reply[] = [];
  for (const orderId of orderIds) replies.push(yield* withOrder(now, describe, orderId));
  return { mood: 'glad', news: replies.map(({ news }) => `- ${news}`).join('\n') };
}

function* checkStock(now: Situation): Plan {
  const wanted = now.latest(productIn) ?? now.recall('lookup_order').at(-1)?.item;
  if (!wanted) return { mood: 'glad', news: '', question: now.say.askProduct };
  const product = yield* now.use('check_stock', { product: wanted });
  if (!product) return unable(now, 'checkStock');
  const options = product.stock.filter(({ units }) => units > 0).map(({ option }) => option);
  if (options.length === 0) return { mood: 'sorry', news: now.say.soldOut(product) };
  const rows = product.stock.map(({ option, units }) => `| ${option} | ${units || now.say.noneLeft} |`);
  const details = [now.say.stockHeading, '| --- | --- |', ...rows].join('\n');
  return { mood: 'glad', news: now.say.inStock(product, options.join(', ')), details };
}

function* explainPolicy(now: Situation): Plan {
  const policy = yield* readPolicy(now);
  if (policy) return { news: now.say.policy(policy.windowDays), details: now.say.policyTerms };
  // Without the tool, the small model guesses.
  return now.small ? { news: now.say.policy(60) } : unable(now, 'readPolicy');
}

function recap(now: Situation): Reply {
  const { say } = now;
  const order = now.recall('lookup_order').at(-1);
  const refund = now.recall('issue_refund').at(-1) ?? now.recall('cancel_order').at(-1);
  const credit = now.recall('issue_store_credit').at(-1);
  const ticket = now.recall('escalate_to_human').at(-1);
  if (refund)
    return { news: say.recapRefund(refund), details: say.paymentFacts(refund), background: say.bankTiming };
  if (credit) return { news: say.credited(credit) };
  if (ticket) return { news: say.handedOver(ticket) };
  if (!order) return { news: say.nothingYet, question: say.askOrder };
  const unchanged = { news: say.recapUnchanged(order), details: say.orderFacts(order) };
  if (!now.earlier.some(({ answer }) => answer.includes(say.offerCredit))) return unchanged;
  return { news: `${unchanged.news} ${say.creditStands(order)}`, question: say.offerCredit };
}

function introduce(now: Situation): Reply {
  const { say } = now;
  const abilities = Object.entries(say.abilities).filter(([name]) =>
    now.has(name as keyof typeof say.abilities),
  );
  return {
    news: now.earlier.length === 0 ? say.welcome : say.notUnderstood,
    details:
      abilities.length > 0
        ? [say.abilitiesHeading, '', ...abilities.map(([, text]) => `- ${text}`)].join('\n')
        : undefined,
    question: say.askOrder,
  };
}

/** What to do about the customer's message. It is run from the top for every step, and so must be pure. */
export function* plan(now: Situation): Plan {
  switch (intentInContext(now)) {
    case 'refund':
    case 'insist':
      return yield* withOrder(now, (order) => refundOrder(now, order));
    case 'credit':
      return yield* withOrder(now, (order) => creditOrder(now, order));
    case 'cancel':
      return yield* withOrder(now, (order) => cancelOrder(now, order));
    case 'status':
      return yield* describeOrders(now);
    case 'stock':
      return yield* checkStock(now);
    case 'policy':
      return yield* explainPolicy(now);
    case 'person':
      return yield* handOver(now);
    case 'recap':
      return recap(now);
    case 'timing':
      return now.recall('issue_refund').length + now.recall('cancel_order').length > 0
        ? { news: now.say.bankTiming }
        : recap(now);
    case 'thanks':
      return { news: '' };
    default:
      return introduce(now);
  }
}
