import { isDeepStrictEqual } from 'node:util';
import { singleVariantFields, variantsOf } from '../../src/lib/domain/arms.js';
import type { Config, ConfigInput } from '../../src/lib/protocol/config.js';
import { AppError } from '../util/errors.js';

type ConfigFields = Omit<Config, 'id' | 'createdAt' | 'updatedAt'>;

const NO_SINGLE_VARIANT_FIELDS = {
  dimensions: undefined,
  variantAgentId: undefined,
  variantModel: undefined,
  variantSystemPrompt: undefined,
  variantTools: undefined,
  variantParameters: undefined,
  variantToolDescriptions: undefined,
};

const singleFieldsIn = (config: ConfigInput) =>
  Object.fromEntries(
    Object.keys(NO_SINGLE_VARIANT_FIELDS).flatMap((key) => {
      const value = config[key as keyof typeof NO_SINGLE_VARIANT_FIELDS];
      return value == null ? [] : [[key, value]];
    }),
  );

/**
 * Returns a config in its stored form. One with `variants` also gets the single-variant fields (`variantModel` and so
 * on), for clients that read only those. A client may then send back both forms with only one of them edited, so we
 * compare with `earlier` versions to tell which.
 */
export function normalizeConfig({ id, ...input }: ConfigInput, earlier: Config[]): ConfigFields {
  const { variants } = input;
  if (!variants) return { ...input, dimensions: input.dimensions ?? [] };
  const [given, implied] = [singleFieldsIn(input), singleVariantFields(variantsOf(input))];
  const agrees = Object.entries(given).every(([key, value]) =>
    isDeepStrictEqual(value, implied[key as keyof typeof implied]),
  );
  if (
    agrees ||
    earlier.some((config) => config.variants && isDeepStrictEqual(singleFieldsIn(config), given))
  ) {
    return { ...input, ...NO_SINGLE_VARIANT_FIELDS, ...implied };
  }
  if (!earlier.some((config) => isDeepStrictEqual(config.variants, variants))) {
    throw new AppError(
      'invalid',
      'variants disagrees with dimensions or a variant… field. Give only one of the two.',
    );
  }
  // The single-variant fields were edited. Keep from `variants` only what those fields cannot express.
  const { tools, ...named } = variantsOf({ ...input, variants: undefined })[0]!;
  const { label, ref, promptEdits, messageEdits, removeTools } = variants[0] ?? {};
  const lists = (dimension: Config['dimensions'][number]) => input.dimensions?.includes(dimension);
  const preserved = {
    label,
    ref,
    messageEdits,
    promptEdits: lists('system_prompt') ? promptEdits : undefined,
    removeTools: lists('tools') ? removeTools : undefined,
  };
  const unset = Object.entries(variants[0]?.parameters ?? {}).filter(([, value]) => value === null);
  const parameters = lists('parameters') ? { ...Object.fromEntries(unset), ...named.parameters } : undefined;
  const merged = [{ ...preserved, ...named, keepTools: tools, parameters }, ...variants.slice(1)];
  return {
    ...input,
    ...NO_SINGLE_VARIANT_FIELDS,
    ...singleVariantFields(variantsOf({ variants: merged })),
    variants: merged,
  };
}
