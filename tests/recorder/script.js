/** The conversation that every library plays, and from which the expected results are written. */

export const SYSTEM_PROMPT =
  'You help the customers of a bicycle shop. Look an order up before you speak of it.';
export const IMAGE_BASE64 =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
export const IMAGE_URL = `data:image/png;base64,${IMAGE_BASE64}`;
export const IMAGE = Symbol('image');

const ORDERS = {
  'A-1': { status: 'shipped', carrier: 'DHL' },
  'B-2': { status: 'packing', items: ['bell'] },
};
const REFUSAL = 'The payment service is down';

export const TOOLS = [
  {
    name: 'get_order',
    description: 'Look up an order.',
    async run({ order_id }) {
      // The first of two parallel calls ends last.
      await new Promise((resolve) => setTimeout(resolve, order_id === 'A-1' ? 30 : 5));
      return ORDERS[order_id];
    },
  },
  {
    name: 'refund',
    description: 'Refund an order.',
    run: () => Promise.reject(new Error(REFUSAL)),
  },
];
export const TOOL_SCHEMA = {
  type: 'object',
  properties: { order_id: { type: 'string' } },
  required: ['order_id'],
};

const lookUp = (id, order_id) => ({ id, name: 'get_order', input: { order_id } });

export const TURNS = [
  { user: ['Hello'], stream: true, replies: [{ text: 'Hello! How can I help?' }] },
  {
    user: ['Where are A-1 and B-2?'],
    stream: true,
    replies: [
      { text: 'Let me check both.', toolCalls: [lookUp('call_1', 'A-1'), lookUp('call_2', 'B-2')] },
      { text: 'A-1 has shipped.\n\nB-2 is being packed. 📦' },
    ],
  },
  {
    user: ['Refund B-2, please.'],
    stream: false,
    replies: [
      { text: 'One moment.', toolCalls: [{ id: 'call_3', name: 'refund', input: { order_id: 'B-2' } }] },
      { text: 'The refund did not go through.' },
    ],
  },
  { user: ['ok'], stream: false, replies: [{ text: 'Anything else?' }] },
  { user: ['ok'], stream: true, replies: [{ text: 'Anything else?' }] },
  {
    user: ['This is my bell.', IMAGE, 'Is it the one in my orders?'],
    stream: false,
    replies: [
      { toolCalls: [lookUp('call_4', 'B-2'), lookUp('call_5', 'A-1')] },
      { text: 'Yes, it is the bell in B-2.' },
    ],
  },
];

/** Every call has counts of its own, so that one counted twice or never shows in the totals. */
export const REPLIES = TURNS.flatMap((turn) => turn.replies).map((reply, index) => ({
  ...reply,
  usage: { input: 200 + 37 * index, output: 11 + 3 * index, cached: index < 2 ? 0 : 128 },
}));

/** An order as Python prints it, which is what some frameworks send to the model. */
const printed = (order) => JSON.stringify(order).replaceAll('"', "'").replace(/[:,]/g, '$& ');

/** What a reader should make of the conversation, given what the library is known not to send. */
export function expectedResults({
  lacksStreamedUsage = false,
  lacksCachedTokens = false,
  lacksImages = false,
  textSeparator = '\n',
  answerTool,
  printsResults = false,
}) {
  const replies = [...REPLIES];
  const turns = TURNS.map((turn) => {
    const played = replies.splice(0, turn.replies.length);
    const sum = (key) => played.reduce((total, reply) => total + reply.usage[key], 0);
    const isCounted = !(turn.stream && lacksStreamedUsage);
    return {
      userInput: turn.user.filter((part) => part !== IMAGE).join(textSeparator),
      ...(!lacksImages && { userImages: turn.user.includes(IMAGE) ? [{ url: IMAGE_URL }] : [] }),
      llmOutput: played.at(-1).text,
      texts: played.flatMap((reply) => reply.text ?? []),
      toolCalls: played
        .flatMap((reply) => reply.toolCalls ?? [])
        .map(({ name, input }) =>
          name === 'refund'
            ? { name, input, failure: REFUSAL }
            : { name, input, output: (printsResults ? printed : structuredClone)(ORDERS[input.order_id]) },
        )
        .concat(answerTool ? { name: answerTool, input: { answer: played.at(-1).text } } : []),
      modelCalls: played.length,
      inputTokens: isCounted ? sum('input') : null,
      outputTokens: isCounted ? sum('output') : null,
      cachedInputTokens: isCounted && !lacksCachedTokens ? sum('cached') : null,
    };
  });
  return { systemPrompt: SYSTEM_PROMPT, turns };
}
