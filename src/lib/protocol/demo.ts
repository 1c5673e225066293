import { z } from 'zod';

/** A comparison worth running on the demo's data. */
export const demoSuggestion = z.object({
  sessionId: z.string(),
  configId: z.string(),
  title: z.string(),
  description: z.string(),
});
export type DemoSuggestion = z.infer<typeof demoSuggestion>;
