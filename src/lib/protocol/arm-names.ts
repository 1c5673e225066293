// These are separate from the schemas, so that a page can use them without loading zod.

export const VARIANT_NAMES = [
  'variant',
  'variant2',
  'variant3',
  'variant4',
  'variant5',
  'variant6',
  'variant7',
  'variant8',
] as const;
export type VariantName = (typeof VARIANT_NAMES)[number];

export const MAX_VARIANTS = VARIANT_NAMES.length;

export const ARM_NAMES = ['control', ...VARIANT_NAMES] as const;
