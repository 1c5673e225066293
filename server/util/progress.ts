const REPORT_MS = 1000;

export interface Progress {
  add(count: number): void;
}

/** Reports long work on standard error: after its first step, then about once a second, and at its end. */
export function startProgress(title: string, total: number, unit: string, done = 0): Progress {
  let reportedAt: number | undefined;
  return {
    add(count) {
      done += count;
      const isDue =
        reportedAt === undefined
          ? done < total
          : done >= total || performance.now() - reportedAt >= REPORT_MS;
      if (!isDue) return;
      reportedAt = performance.now();
      console.error(`${title}: ${done.toLocaleString('en')} of ${total.toLocaleString('en')} ${unit}`);
    },
  };
}
