import { keysIn, placeholdersIn, textsIn } from './placeholders.js';

const SECRET_NAME =
  /authorization|cookie|secret|passw|credential|signature|(?:^|[-_]|api|access|auth|bearer)(?:auth|key|token|jwt)$/i;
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

/** The values in a setting's headers and body that look like credentials, by their name or their form. */
export function writtenSecrets({ headers = {}, body }: Templates): string[] {
  const named = underSecretNames([headers, body]).filter(isFixed);
  const shaped = textsIn(headers).filter((value) => isFixed(value) && SECRET_VALUE.test(value));
  return [...new Set([...named, ...shaped])];
}

/** Returns a function that hides a setting's secrets, in the forms in which a request or an echo of it has them. */
export function maskerOf(setting: Templates, env: NodeJS.ProcessEnv): (text: string) => string {
  const { url = '', headers, body } = setting;
  const query = [...new URLSearchParams(/\?([^#]*)/.exec(url)?.[1])];
  const secrets = [
    ...writtenSecrets(setting).map((value) => value.replace(/^(?:bearer|basic) /i, '')),
    ...query.flatMap(([key, value]) => (SECRET_NAME.test(key) || SECRET_VALUE.test(value) ? value : [])),
    ...keysIn([url, headers, body], 'env').map((name) => env[name] ?? ''),
  ].filter((secret) => secret.length >= MIN_SECRET_LENGTH && isFixed(secret));
  const forms = secrets
    .flatMap((secret) => [
      secret,
      encodeURIComponent(secret.toWellFormed()),
      JSON.stringify(secret).slice(1, -1),
    ])
    .sort((a, b) => b.length - a.length);
  return (text) => forms.reduce((masked, form) => masked.replaceAll(form, MASK), text);
}
