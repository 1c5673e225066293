import type { Notice } from '../../src/lib/protocol/notices.js';
import { Channel } from '../common/channel.js';
import { sameToken } from '../common/tokens.js';
import type { RunReader } from '../replay/runs.js';
import type { NoteStore } from '../store/note-store.js';
import type { ReviewStore } from '../store/review-store.js';
import type { CommentFeed } from './comment-feed.js';
import type { Gatekeeper } from './gatekeeper.js';

export interface ReviewParts {
  store: ReviewStore;
  notes: NoteStore;
  runs: RunReader;
  notices: Channel<Notice>;
  ownerToken: string;
}

export interface Review {
  gatekeeper: Gatekeeper;
  comments: CommentFeed;
  close(): void;
}

export async function createReview({ ownerToken }: ReviewParts): Promise<Review> {
  return {
    gatekeeper: {
      identify: async (token) =>
        sameToken(token, ownerToken) ? { kind: 'owner', id: 'owner', name: 'Owner' } : null,
      may: async (actor) => actor.kind === 'owner',
      sessionsOf: async () => [],
    },
    comments: { changes: new Channel(), list: async () => [] },
    close() {},
  };
}
