import { randomBytes, scrypt, timingSafeEqual } from 'node:crypto';

/** scrypt's N, r and p. A hash takes 32 MiB. Each stored hash names its own, so these can be raised later. */
const COST = [2 ** 15, 8, 3];
const KEY_BYTES = 32;

function derive(password: string, salt: string, [N, r, p]: number[]): Promise<Buffer> {
  // Keyboards differ in how they encode an accented letter.
  const text = password.normalize('NFKC');
  return new Promise((resolve, reject) =>
    scrypt(text, salt, KEY_BYTES, { N, r, p, maxmem: 256 * 1024 ** 2 }, (error, key) =>
      error ? reject(error) : resolve(key),
    ),
  );
}

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16).toString('base64url');
  const key = await derive(password, salt, COST);
  return ['scrypt', ...COST, salt, key.toString('base64url')].join('$');
}

/** Takes as long without a hash, so that timing does not tell which addresses have an account. */
export async function checkPassword(password: string, hash: string | null | undefined): Promise<boolean> {
  if (!hash) return hashPassword(password).then(() => false);
  const [, N, r, p, salt = '', key = ''] = hash.split('$');
  return timingSafeEqual(await derive(password, salt, [N, r, p].map(Number)), Buffer.from(key, 'base64url'));
}
