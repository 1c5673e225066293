import { tick, untrack } from 'svelte';
import { SvelteSet } from 'svelte/reactivity';
import type * as Y from 'yjs';
import { api, apiUrl } from '$lib/client/api.js';
import { Drafts, type ListedDraft } from '$lib/client/drafts.svelte.js';
import { links } from '$lib/client/links.js';
import type { OpenRun } from '$lib/run/open-run.svelte.js';
import { getPresence } from '$lib/features/presence/presence.svelte.js';
import type { Comment, CommentAnchor, Reaction } from '$lib/protocol/review.js';
import { toast, toastError } from '$lib/ui/toast.svelte.js';
import { elementAnchor, scrollToAnchor } from './comment-anchors.js';
import { blankDraft, draftAfter, keyFor, labelsOf, NEW_THREAD, type CommentDraft } from './comment-draft.js';
import { CommentIndex, type Filter } from './comment-index.svelte.js';
import { byRank, type LiveThread } from './thread-list.svelte.js';

const contentOf = (draft: CommentDraft) => ({
  body: draft.text,
  labels: labelsOf(draft),
  mentionIds: draft.mentions.map(({ id }) => id),
});

/** A run's comments, with this user's filter, selection, drafts and read state. */
export class Discussion {
  readonly index = new CommentIndex({
    isNew: (comment) => this.isNew(comment),
    isMine: (comment) => comment.author.id === this.#openRun.me.id || this.#mentionsMe(comment),
  });
  /** New threads and replies. A box is open for as long as its draft exists. */
  readonly drafts: Drafts<CommentDraft>;
  readonly edits: Drafts<CommentDraft>;
  loaded = $state(false);
  filter = $state<Filter>('open');
  /** The id of the thread that is highlighted in the list and in the text. */
  activeId = $state<string | null>(null);
  /** The draft whose box the user has just asked for. A box that comes back by itself does not take the focus. */
  focusRequest = $state<string | null>(null);

  readonly #openRun: OpenRun;
  readonly #presence = getPresence();
  /** The comments that have come since the list was last on screen. */
  readonly #unread = new SvelteSet<string>();
  /** The time of the previous visit. It does not advance, so that new comments stay marked while the page is open. */
  #newSince = $state<string | null>();

  constructor(openRun: OpenRun) {
    const place = { page: links.run(openRun.run.id), personId: openRun.me.id };
    this.#openRun = openRun;
    this.drafts = new Drafts({ ...place, kind: 'comment' });
    this.edits = new Drafts({ ...place, kind: 'comment-edit' });
    if (this.drafts.all.length + this.edits.all.length > 0) openRun.view.panel = 'comments';

    $effect(() => {
      const { doc } = openRun;
      return doc && this.#newSince !== undefined ? untrack(() => this.#observe(doc)) : undefined;
    });
    api.get(openRun.url('/visit')).then(
      ({ seenAt }) => (this.#newSince = seenAt ?? ''),
      (error) => {
        this.#newSince = null;
        toastError(error);
      },
    );
  }

  isNew({ author, createdAt, deleted }: Comment): boolean {
    const since = this.#newSince;
    return typeof since === 'string' && !deleted && author.id !== this.#openRun.me.id && createdAt > since;
  }

  get unreadCount(): number {
    return this.#unread.size;
  }

  /** The anchor of the new thread that is being written. */
  readonly composing = $derived.by(() => this.drafts.get(NEW_THREAD)?.anchor ?? null);

  /** Replies and edits whose comment has been deleted. */
  get orphanedDrafts(): ListedDraft[] {
    if (!this.loaded) return [];
    return [
      ...this.drafts.all.filter(({ name }) => name !== NEW_THREAD && !this.index.get(name)),
      ...this.edits.all.filter(({ name }) => this.index.get(name)?.deleted ?? true),
    ];
  }

  /** The filter's first threads and the selected one. A thread that the user is writing in stays, whatever happens to it. */
  shown(count: number): LiveThread[] {
    const list = this.index.lists[this.filter];
    const active = this.index.threadOf(this.activeId);
    const writtenIn = [...this.drafts.all, ...this.edits.all].flatMap(
      ({ name }) => this.index.threadOf(name) ?? [],
    );
    const threads = [...list.slice(count), ...(active && list.has(active) ? [active] : []), ...writtenIn];
    return threads.sort(byRank).filter((thread, place) => thread !== threads[place - 1]);
  }

  compose(on: Pick<CommentAnchor, 'turn'> & Partial<CommentAnchor>): void {
    const { turn, arm = null, toolCall = null, range = null } = on;
    const attempt = arm && arm !== 'original' ? (this.#openRun.turnOf(arm, turn)?.attempt ?? null) : null;
    const title = `Comment on turn ${this.#openRun.numberOf(turn)}`;
    const anchor = { turn, arm, attempt, toolCall, range };
    this.drafts.set(NEW_THREAD, {
      ...blankDraft(title),
      ...this.drafts.get(NEW_THREAD),
      title,
      anchor,
      sent: undefined,
    });
    this.focusRequest = NEW_THREAD;
    this.activeId = null;
    this.#openRun.view.panel = 'comments';
    this.#openRun.view.tailing = false;
  }

  startReply({ id, turn }: Comment): void {
    this.drafts.set(id, blankDraft(`Reply on turn ${this.#openRun.numberOf(turn)}`));
    this.focusRequest = id;
  }

  startEdit({ id, turn, body, labels, mentions }: Comment): void {
    const title = `Edited comment on turn ${this.#openRun.numberOf(turn)}`;
    this.edits.set(id, this.edits.get(id) ?? { title, text: body, labels, mentions });
    this.focusRequest = id;
  }

  /** Highlights a thread in the list. */
  select(thread: LiveThread): void {
    const { root } = thread;
    if (!this.index.lists[this.filter].has(thread)) this.filter = root.resolvedAt ? 'resolved' : 'open';
    this.activeId = root.id;
    this.#openRun.view.panel = 'comments';
  }

  /** Highlights a thread and scrolls to what it is about. */
  async goTo(thread: LiveThread): Promise<void> {
    const { root } = thread;
    this.select(thread);
    this.#presence.stopFollowing();
    if (root.range?.block?.startsWith('tool')) this.#openRun.view.openTools.add(elementAnchor(root));
    this.#openRun.goToTurn(root.turn);
    await tick();
    await scrollToAnchor(this.#openRun, root);
  }

  /** False if there is no such comment. */
  showComment(id: string): boolean {
    const thread = this.index.threadOf(id);
    if (thread) void this.goTo(thread);
    return thread !== undefined;
  }

  async markRead(): Promise<void> {
    const read = [...this.#unread];
    await api.post(this.#openRun.url('/visit'));
    for (const id of read) this.#unread.delete(id);
  }

  /** Sends the new thread, or a reply to the thread with this id. */
  async post(id: string): Promise<void> {
    const draft = this.drafts.get(id);
    if (!draft) return;
    const { text, anchor } = draft;
    const key = keyFor(draft);
    this.drafts.set(id, { ...draft, sent: { key, text } });
    const comment = await api.post(this.#openRun.url('/comments'), {
      ...(anchor ?? { parentId: id }),
      ...contentOf(draft),
      idempotencyKey: key,
    });

    const latest = this.drafts.get(id);
    const next = latest && draftAfter(draft, latest);
    if (next) this.drafts.set(id, next);
    else this.drafts.delete(id);
    if (!anchor) return;
    this.filter = 'open';
    this.activeId = comment.id;
  }

  async saveEdit(comment: Comment): Promise<void> {
    const draft = this.edits.get(comment.id);
    if (!draft) return;
    await api.patch(
      apiUrl('/api/comparison-run/:runId/comments/:commentId', this.#params(comment)),
      contentOf(draft),
    );
    if (this.edits.get(comment.id)?.text === draft.text) this.edits.delete(comment.id);
  }

  async remove(comment: Comment): Promise<void> {
    await api.delete(apiUrl('/api/comparison-run/:runId/comments/:commentId', this.#params(comment)));
  }

  async resolve(comment: Comment, resolved: boolean): Promise<void> {
    if (this.drafts.get(comment.id)?.text === '') this.drafts.delete(comment.id);
    await api.post(apiUrl('/api/comparison-run/:runId/comments/:commentId/resolve', this.#params(comment)), {
      resolved,
    });
  }

  async react(comment: Comment, emoji: Reaction, on: boolean): Promise<void> {
    await api.post(
      apiUrl('/api/comparison-run/:runId/comments/:commentId/reactions', this.#params(comment)),
      { emoji, on },
    );
  }

  #params(comment: Comment) {
    return { runId: this.#openRun.run.id, commentId: comment.id };
  }

  #mentionsMe({ mentions }: Comment): boolean {
    return mentions.some(({ id }) => id === this.#openRun.me.id);
  }

  #observe(doc: Y.Doc): () => void {
    const list = doc.getMap('run').get('comments') as Y.Array<Comment>;
    // An event says where items were deleted but not which, so keep the list as it was.
    const mirror = list.toArray();
    this.#receive(mirror, this.index.all());
    this.loaded = true;

    const read = ({ delta }: Y.YArrayEvent<Comment>) => {
      const [added, removed]: [Comment[], Comment[]] = [[], []];
      let at = 0;
      for (const change of delta) {
        const inserted = (change.insert ?? []) as Comment[];
        at += change.retain ?? 0;
        removed.push(...mirror.splice(at, change.delete ?? 0, ...inserted));
        added.push(...inserted);
        at += inserted.length;
      }
      untrack(() => this.#receive(added, removed));
    };
    list.observe(read);
    return () => list.unobserve(read);
  }

  /** A comment that has changed is in both lists. */
  #receive(added: Comment[], removed: Comment[]): void {
    const kept = new SvelteSet(added.map(({ id }) => id));
    for (const { id } of removed.filter(({ id }) => !kept.has(id))) {
      this.index.remove(id);
      this.#unread.delete(id);
    }
    for (const comment of added) {
      const { id, author, turn } = comment;
      const before = this.index.get(id);
      this.index.put(comment);
      if (!before && this.isNew(comment)) this.#unread.add(id);
      if (comment.deleted) this.#unread.delete(id);
      if (id === this.activeId && comment.resolvedAt && before && !before.resolvedAt) this.activeId = null;
      const isNewMention = this.#mentionsMe(comment) && !(before && this.#mentionsMe(before));
      if (this.loaded && isNewMention && author.id !== this.#openRun.me.id)
        toast(`${author.name} mentioned you on turn ${this.#openRun.numberOf(turn)}`, 'accent');
    }
  }
}
