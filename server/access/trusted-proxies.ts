import { BlockList, isIP } from 'node:net';
import { AppError } from '../util/errors.js';

const familyOf = (address: string) => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

/** Reads addresses and ranges such as `10.0.0.0/8`, separated by commas. Returns the test for being one of them. */
export function trustedProxies(list = ''): (address: string) => boolean {
  const ranges = new BlockList();
  for (const range of list.split(/[\s,]+/).filter(Boolean)) {
    const [, address = '', bits] = /^([^/]+)(?:\/(\d+))?$/.exec(range) ?? [];
    const allBits = isIP(address) === 6 ? 128 : 32;
    if (!isIP(address) || Number(bits) > allBits) {
      throw new AppError(
        'invalid',
        `--trusted-proxies: "${range}" is not an IP address or a range such as 10.0.0.0/8.`,
      );
    }
    ranges.addSubnet(address, Number(bits ?? allBits), familyOf(address));
  }
  return (address) => isIP(address) !== 0 && ranges.check(address, familyOf(address));
}
