import type { ImagePart } from '../../../src/lib/protocol/conversation.js';
import { isJsonObject } from '../../../src/lib/domain/json.js';
import type { JsonObject } from '../../../src/lib/protocol/json.js';
import { asText, firstOf, valueAt, type MaybeJson } from './values.js';

const CONTAINER_KEYS = [
  'image_url',
  'source',
  'inline_data',
  'inlineData',
  'file_data',
  'fileData',
  'image',
  'data',
];
const SOURCE_KEYS = ['url', 'uri', 'file_uri', 'fileUri', 'image_url', 'image', 'data', 'base64', 'content'];
export const MEDIA_TYPE_KEYS = ['mediaType', 'media_type', 'mimeType', 'mime_type'];
const IMAGE_TYPES = ['image', 'image_url', 'input_image'];
const BASE64_PREFIXES = Object.entries({
  iVBOR: 'image/png',
  '/9j/': 'image/jpeg',
  R0lGOD: 'image/gif',
  UklGR: 'image/webp',
});

/** MLflow leaves a link to its own store in place of the bytes, and nothing else can follow it. */
export const HAS_SCHEME = /^(?!mlflow-attachment:)[a-z][a-z\d+.-]{1,20}:/i;

export const asSource = (value: MaybeJson): string | undefined =>
  asText(isJsonObject(value) ? value.$bytes : value);

/** Libraries leave marks such as `__REDACTED__` or `<binary>` where the bytes were. */
export const isBase64 = (text: string): boolean => /^(?!__REDACTED)[\w+/=\s-]+$/.test(text.slice(0, 100));

/** The image in a content part of any provider's shape, or null if it holds none. */
export function readImage(part: JsonObject): ImagePart | null {
  const container =
    firstOf(part, CONTAINER_KEYS, (value) => (isJsonObject(value) ? value : undefined)) ?? part;
  const source =
    firstOf(container, SOURCE_KEYS, asSource) ??
    firstOf(part, SOURCE_KEYS, asSource) ??
    asSource(valueAt(container, ['source', 'bytes']));
  if (source === undefined) return null;

  const declared = firstOf(container, MEDIA_TYPE_KEYS, asText) ?? firstOf(part, MEDIA_TYPE_KEYS, asText);
  const [header = '', labelled] = /^data:([\w/+.*-]+);base64,/.exec(source) ?? [];
  const bytes = source.slice(header.length);
  // Trust the bytes over the declared type, because some libraries label every image as JPEG.
  const known = [BASE64_PREFIXES.find(([prefix]) => bytes.startsWith(prefix))?.[1], labelled, declared];
  const mediaType = known.find((type) => type?.startsWith('image/') && type !== 'image/*') ?? null;
  // The AI SDK gives a PDF the modality `image`.
  const hasImageModality = part.modality === 'image' && (declared?.startsWith('image') ?? true);
  const isDeclaredImage =
    IMAGE_TYPES.includes(asText(part.type) ?? '') || hasImageModality || declared === 'image/*';
  if (mediaType === null && !isDeclaredImage) return null;

  if (HAS_SCHEME.test(bytes)) return { type: 'image', url: source, mediaType };
  return mediaType && isBase64(bytes)
    ? { type: 'image', url: `data:${mediaType};base64,${bytes}`, mediaType }
    : null;
}

/** The bytes of an image that was recorded whole, or null for one that is only an address. */
export function inlineImage({ url, mediaType }: ImagePart): { mediaType: string; base64: string } | null {
  const [prefix, declared] = /^data:([^;,]*)[^,]*;base64,/.exec(url) ?? [];
  if (!prefix) return null;
  const known = [declared, mediaType].find((type) => type?.startsWith('image/'));
  return { mediaType: known ?? 'image/png', base64: url.slice(prefix.length) };
}
