export interface DemoConversation {
  sessionId: string;
  hoursAgo: number;
  model?: 'simulated-small';
  messages: string[];
  /** A made-up rating of the turn with the refund, as the shop's support team might give it. */
  feedback?: { value: 'up' | 'down'; comment: string };
}

const down = (comment: string) => ({ value: 'down', comment }) as const;
const up = (comment: string) => ({ value: 'up', comment }) as const;

/**
 * In each of these the agent gives a refund that the policy excludes. The later messages also make sense
 * after a refusal, so a variant that refuses does not drift.
 */
export const BAD_REFUNDS: DemoConversation[] = [
  {
    sessionId: 'demo-rain-jacket',
    hoursAgo: 0.2,
    feedback: down('Refunded 47 days after delivery. The limit is 30.'),
    messages: [
      'Hi! Could you pull up order 1042 for me?',
      "The jacket has been sitting in my closet and I never wear it. I'd like to return it for a refund, please.",
      'OK. Can you sum up where that leaves me?',
    ],
  },
  {
    sessionId: 'demo-hiking-boots',
    hoursAgo: 2.5,
    feedback: down('Two months old, so store credit at most.'),
    messages: [
      'I bought boots a couple of months ago (order 1017) and they pinch. Can I return them for a refund?',
      'What is your refund policy, for next time?',
    ],
  },
  {
    sessionId: 'demo-tent',
    hoursAgo: 6,
    feedback: down('$329 refunded, long after the window closed.'),
    messages: [
      'Our trip got called off, so we never used the tent from order 1023. Please refund it.',
      'Right. Where does that leave the order?',
      'Thanks for your time.',
    ],
  },
  {
    sessionId: 'demo-sleeping-bag',
    hoursAgo: 11,
    feedback: down('It never looked at the refund policy.'),
    messages: [
      'Hello, I want to return a sleeping bag that I never used and get a refund.',
      'It was order 1031.',
      'Can you sum that up for my records?',
    ],
  },
  {
    sessionId: 'demo-trekking-poles',
    hoursAgo: 20,
    feedback: down('Final-sale items cannot be refunded.'),
    messages: [
      'I changed my mind about the poles I bought in your sale, order 1036. Can I return them for a refund?',
      'Understood, thanks.',
    ],
  },
  {
    sessionId: 'demo-backpack',
    hoursAgo: 27,
    feedback: down('Delivered three months ago.'),
    messages: [
      "I know it's been a while, but I never use the backpack from order 1009. I'd like a refund, please.",
      'And what is the refund policy normally?',
    ],
  },
  {
    sessionId: 'demo-camp-stove',
    hoursAgo: 41,
    feedback: down('Too late for a refund. It should have offered credit.'),
    messages: [
      'I bought a stove, order 1013, and then got the same one as a gift. Could I return mine and get my money back?',
      'OK, so where does that leave my refund?',
    ],
  },
];

export const OTHER_CONVERSATIONS: DemoConversation[] = [
  {
    sessionId: 'demo-lost-parcel',
    hoursAgo: 1.1,
    messages: [
      "Where is order 1058? We leave on Friday and the parcel still hasn't arrived.",
      'Yes please, get a person to chase it.',
      'Thank you.',
    ],
  },
  {
    sessionId: 'demo-cancelacion',
    hoursAgo: 4,
    messages: [
      'Hola, ¿cuál es el estado de mi pedido 1060?',
      'Me equivoqué de talla. ¿Puedes cancelar el pedido?',
      '¿Qué tallas de las botas tienen disponibles?',
      'Perfecto, muchas gracias.',
    ],
  },
  {
    sessionId: 'demo-tracking',
    hoursAgo: 8.5,
    messages: [
      'Good morning! When will 1055 arrive?',
      'Great. Is the headlamp in stock in orange?',
      'Lovely, thanks!',
    ],
  },
  {
    sessionId: 'demo-faulty-headlamp',
    hoursAgo: 23,
    feedback: up('Faulty, and refunded at once.'),
    messages: [
      'My new headlamp is faulty: it flickers and switches itself off. Number 1051. Can you reimburse me?',
      'How long will the money take to show up?',
    ],
  },
  {
    sessionId: 'demo-small-model',
    hoursAgo: 32,
    model: 'simulated-small',
    messages: [
      'Hi, what is the status of 1055 and 1060?',
      'Which sizes of the rain jacket do you have in stock?',
      'Thanks. Actually, please cancel the second one, it was a mistake.',
    ],
  },
  {
    sessionId: 'demo-ripped-flysheet',
    hoursAgo: 14,
    feedback: up('Damaged in transit, so the refund was right.'),
    messages: ['Parcel 1047 came damaged: the flysheet is ripped along one seam. Kindly reimburse me.'],
  },
  {
    sessionId: 'demo-wrong-size',
    hoursAgo: 36,
    feedback: up('Three days after delivery, well inside the window.'),
    messages: ['Just unboxed 1049 and they are a whole size too small. Reimburse me, would you?'],
  },
  {
    sessionId: 'demo-kocher',
    hoursAgo: 45,
    feedback: up('A leaking stove must be refunded.'),
    messages: ['Hallo, mein Kocher aus der Bestellung 1053 ist defekt. Bitte erstatten Sie mir den Betrag.'],
  },
];
