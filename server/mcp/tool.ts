import type { z } from 'zod';
import type { RouteClient } from './route-client.js';

export interface ToolContext {
  api: RouteClient;
  /** What a link to a page starts with. */
  origin: string;
}

export interface Tool<Input = unknown> {
  name: string;
  description: string;
  input: z.ZodType<Input>;
  /** Set for a tool that spends money or changes anything. */
  writes?: true;
  run(input: Input, context: ToolContext): Promise<string>;
}

export function tool<Input>(definition: Tool<Input>): Tool {
  return definition;
}
