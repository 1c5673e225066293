import { InvalidArgumentError } from 'commander';

export function port(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65535)
    throw new InvalidArgumentError('Give a port from 0 to 65535.');
  return Number(text);
}

export function httpUrl(text: string): string {
  if (!URL.canParse(text) || !/^https?:\/\//i.test(text)) {
    throw new InvalidArgumentError('Give a URL that starts with http:// or https://.');
  }
  return text;
}

export function origin(text: string): string {
  const url = new URL(httpUrl(text));
  if (url.pathname !== '/') throw new InvalidArgumentError('Lockstep needs a host of its own, with no path.');
  return url.origin;
}
