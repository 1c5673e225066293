import type { GuestRole } from '$lib/protocol/access.js';

export const ROLES: Record<GuestRole, { label: string; may: string }> = {
  reviewer: { label: 'Reviewer', may: 'Comment, write notes, vote and present' },
  viewer: { label: 'Viewer', may: 'Watch, read and follow the presenter' },
  driver: { label: 'Driver', may: 'Review, run the agents and reveal the votes' },
  blind: { label: 'Blind voter', may: 'Vote on answers without knowing whose they are' },
};
