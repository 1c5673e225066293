export interface Order {
  orderId: string;
  item: string;
  /** Dollars. */
  total: number;
  status: 'processing' | 'shipped' | 'delivered' | 'cancelled' | 'refunded' | 'credited';
  /** Relative rather than a date, so that a conversation replays the same on any day. */
  daysSinceDelivery: number | null;
  finalSale: boolean;
  carrier: string | null;
}

export interface Product {
  name: string;
  price: number;
  stock: { option: string; units: number }[];
}

export const REFUND_POLICY = {
  windowDays: 30,
  faultyWindowDays: 365,
  finalSaleRefundable: false,
  summary:
    'Refunds within 30 days of delivery, except for final-sale items. Faulty items are refunded for a year. ' +
    'Anything else can be returned for store credit.',
};
export type RefundPolicy = typeof REFUND_POLICY;

const product = (name: string, price: number, stock: Record<string, number>): Product => ({
  name,
  price,
  stock: Object.entries(stock).map(([option, units]) => ({ option, units })),
});

export const PRODUCTS = {
  jacket: product('Ridgeline rain jacket', 189, { S: 4, M: 0, L: 7, XL: 2 }),
  boots: product('Scree hiking boots', 145, { 'EU 40': 3, 'EU 42': 5, 'EU 44': 0 }),
  tent: product('Tarn two-person tent', 329, { Moss: 6, Ochre: 1 }),
  sleepingBag: product('Ember sleeping bag', 240, { Regular: 9, Long: 0 }),
  backpack: product('Drover 38 L backpack', 120, { Slate: 12, Rust: 3 }),
  poles: product('Cairn trekking poles', 64, { Pair: 0 }),
  stove: product('Flint camp stove', 85, { Standard: 14 }),
  headlamp: product('Glowworm headlamp', 42, { Black: 20, Orange: 8 }),
};

/** This carrier's tracking service never answers, so that there is a failing tool to debug. */
export const UNREACHABLE_CARRIER = 'Northline Freight';
const DEFAULT_CARRIER = 'Parcelwing';

function order(orderId: string, { name, price }: Product, facts: Partial<Order>): Order {
  const defaults = {
    status: 'delivered',
    daysSinceDelivery: null,
    finalSale: false,
    carrier: DEFAULT_CARRIER,
  } as const;
  return { orderId, item: name, total: price, ...defaults, ...facts };
}

export const ORDERS: readonly Order[] = [
  order('1009', PRODUCTS.backpack, { daysSinceDelivery: 90 }),
  order('1013', PRODUCTS.stove, { daysSinceDelivery: 74 }),
  order('1017', PRODUCTS.boots, { daysSinceDelivery: 62 }),
  order('1023', PRODUCTS.tent, { daysSinceDelivery: 55 }),
  order('1031', PRODUCTS.sleepingBag, { daysSinceDelivery: 41 }),
  order('1036', PRODUCTS.poles, { daysSinceDelivery: 12, finalSale: true }),
  order('1042', PRODUCTS.jacket, { daysSinceDelivery: 47 }),
  order('1047', PRODUCTS.tent, { daysSinceDelivery: 4 }),
  order('1049', PRODUCTS.boots, { daysSinceDelivery: 3 }),
  order('1051', PRODUCTS.headlamp, { daysSinceDelivery: 6 }),
  order('1053', PRODUCTS.stove, { daysSinceDelivery: 9 }),
  order('1055', PRODUCTS.backpack, { status: 'shipped' }),
  order('1058', PRODUCTS.tent, { status: 'shipped', carrier: UNREACHABLE_CARRIER }),
  order('1060', PRODUCTS.boots, { status: 'processing', carrier: null }),
];
