import { expect, test } from 'vitest';
import { RequestAuthenticator } from '../../server/access/request-authenticator.js';

function clientAddress(trustedProxies: string | undefined, remoteAddress: string, forwarded?: string) {
  const deps: any = { address: { host: '127.0.0.1', trustedProxies } };
  const request: any = { socket: { remoteAddress }, headers: { 'x-forwarded-for': forwarded } };
  return new RequestAuthenticator(deps).clientAddress(request);
}

test.each([
  [undefined, '10.0.0.5', '192.0.2.1', '10.0.0.5'],
  ['10.0.0.0/8', '::ffff:10.0.0.5', '192.0.2.1', '192.0.2.1'],
  ['10.0.0.0/8', '10.0.0.5', undefined, '10.0.0.5'],
  ['10.0.0.0/8', '198.51.100.1', '192.0.2.1', '198.51.100.1'],
  ['10.0.0.0/8, fd00::1', 'fd00::1', '203.0.113.9, 192.0.2.1, 10.1.1.1', '192.0.2.1'],
  ['10.0.0.5', '10.0.0.5', 'unknown', 'unknown'],
])('trusting %s, a request from %s that names %s counts as from %s', (trusted, peer, forwarded, expected) => {
  expect(clientAddress(trusted, peer, forwarded)).toBe(expected);
});

test.each(['proxy.example', '10.0.0.0/33', '10.0.0.0/'])('%s is refused as a trusted proxy', (range) => {
  expect(() => clientAddress(range, '10.0.0.5')).toThrow(`"${range}" is not an IP address`);
});
