import { existsSync, readFileSync } from 'node:fs';

/** False too for a process that has ended but that nothing has reaped, as in a container without an init. */
export function isRunning(pid: number) {
  try {
    process.kill(pid, 0);
    return !existsSync('/proc') || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
