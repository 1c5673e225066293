import { z } from 'zod';

export const guestRole = z.enum(['viewer', 'reviewer', 'driver', 'blind']);
export type GuestRole = z.infer<typeof guestRole>;

/** What can be done in one run and its sessions. The owner holds all of them everywhere. */
export const permission = z.enum(['watch', 'review', 'drive', 'vote']);
export type Permission = z.infer<typeof permission>;

export const actor = z.object({ kind: z.enum(['owner', 'guest']), id: z.string(), name: z.string() });
export type Actor = z.infer<typeof actor>;

/** `GET /api/comparison-run/:runId/access`: what the person asking may do there. */
export const runAccess = z.object({
  role: z.enum(['owner', ...guestRole.options]),
  permissions: z.array(permission),
});
export type RunAccess = z.infer<typeof runAccess>;
