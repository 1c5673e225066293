import { fixedParts, keysIn, placeholdersIn, textsIn } from './placeholders.js';

const SECRET_NAME =
  /authorization|cookie|secret|passw|credential|signature|(?:^|[-_]|api|access|auth|bearer)(?:auth|key|token|jwt)$/i;
/** Azure's names for a function's key and a signature. */
const SECRET_PARAMETER = /^(?:code|sig)$/i;
/** A scheme with its credentials, or a long run of letters and digits such as a key has. */
const SECRET_VALUE = /^(?:bearer|basic) |(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{20}/i;
const MIN_SECRET_LENGTH = 4;
export const MASK = '[hidden]';

interface Templates {
  url?: string;
  headers?: Record<string, string>;
  body?: unknown;
}

const isFixed = (text: string) => placeholdersIn(text).length === 0;

function underSecretNames(value: unknown): string[] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) =>
    SECRET_NAME.test(key) && typeof item === 'string' ? item : underSecretNames(item),
  );
}

/** The keys in a value that also has placeholders, such as the cookie `session=…; user={userId}`. */
const besidePlaceholders = (value: string): string[] =>
  fixedParts(value)
    .flatMap((part) => part.split(/[\s;,=]+/))
    .filter((word) => SECRET_VALUE.test(word));

function inQuery(url: string): string[] {
  const pairs = [...new URLSearchParams(/[?#](.*)/s.exec(url)?.[1])];
  return pairs.flatMap(([key, value]) => {
    if (!isFixed(value)) return besidePlaceholders(value);
    if (value && (SECRET_NAME.test(key) || SECRET_PARAMETER.test(key))) return value;
    return [key, value].filter((text) => isFixed(text) && SECRET_VALUE.test(text));
  });
}

/** The values in a setting's query, headers and body that look like credentials, by their name or their form. */
export function writtenSecrets({ url = '', headers = {}, body }: Templates): string[] {
  const named = underSecretNames([headers, body]);
  const inHeaders = textsIn(headers);
  return [
    ...new Set([
      ...named.filter(isFixed),
      ...inHeaders.filter((value) => isFixed(value) && SECRET_VALUE.test(value)),
      ...[...named, ...inHeaders].filter((value) => !isFixed(value)).flatMap(besidePlaceholders),
      ...inQuery(url),
    ]),
  ];
}

/** Returns a function that hides a setting's secrets, in the forms in which a request or an echo of it has them. */
export function maskerOf(setting: Templates, env: NodeJS.ProcessEnv): (text: string) => string {
  const { url, headers, body } = setting;
  const secrets = [
    ...writtenSecrets(setting).map((value) => value.replace(/^(?:bearer|basic) /i, '')),
    ...keysIn([url, headers, body], 'env').map((name) => env[name] ?? ''),
  ].filter((secret) => secret.length >= MIN_SECRET_LENGTH);
  const forms = secrets
    .flatMap((secret) => [
      secret,
      encodeURIComponent(secret.toWellFormed()),
      JSON.stringify(secret).slice(1, -1),
    ])
    .sort((a, b) => b.length - a.length);
  return (text) => forms.reduce((masked, form) => masked.replaceAll(form, MASK), text);
}
