import { join } from 'node:path';

/** A path inside the folder given to `npm run test:public -- <folder>`. */
export function publicPath(...parts: string[]) {
  const folder = process.env.LOCKSTEP_PUBLIC_DATA;
  if (!folder) throw new Error('Run these checks with `npm run test:public -- <folder>`.');
  return join(folder, ...parts);
}
