import type { RequestPermissionResponse } from '@agentclientprotocol/sdk';

// Apart from link.ts, which loads the SDK and so is imported only when an ACP agent is used.
export const NOT_ANSWERED: RequestPermissionResponse = { outcome: { outcome: 'cancelled' } };
