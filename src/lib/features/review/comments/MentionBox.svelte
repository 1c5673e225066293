<script lang="ts">
  import { tick } from 'svelte';
  import { api } from '$lib/client/api.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import { getPresence } from '$lib/features/presence/presence.svelte.js';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import type { Actor } from '$lib/protocol/access.js';
  import { MAX_COMMENT_LENGTH } from '$lib/protocol/review-rules.js';
  import Avatar from '$lib/ui/Avatar.svelte';
  import { getReview } from '../review.svelte.js';

  interface Props {
    value: string;
    label: string;
    onmention: (person: Actor) => void;
    /** Receives the keys that the suggestion list does not handle. */
    onkeydown: (event: KeyboardEvent) => void;
  }

  const MENTION_BEFORE_CARET = /(?:^|\s)@([^@\n]{0,30})$/;
  const MAX_SUGGESTIONS = 6;

  let { value = $bindable(), label, onmention, onkeydown }: Props = $props();

  const id = $props.id();
  const openRun = getOpenRun();
  const presence = getPresence();
  const { discussion } = getReview();
  const people = new Resource((signal) => api.get(openRun.url('/people'), {}, signal));
  let box: HTMLTextAreaElement;
  /** What follows the `@` being typed, if one is. */
  let typed = $state<string>();
  let chosen = $state(0);

  const suggestions = $derived.by(() => {
    const start = typed?.toLowerCase();
    if (start === undefined) return [];
    const fits = ({ id, name }: Actor) =>
      id !== openRun.me.id && ` ${name.toLowerCase()}`.includes(` ${start}`);
    return (people.value ?? []).filter(fits).slice(0, MAX_SUGGESTIONS);
  });

  /** What tells a person apart from others of the same name. Null if there are none. */
  function distinguish({ id, kind, name }: Actor): string | null {
    const namesakes = (people.value ?? []).filter((other) => other.name.toLowerCase() === name.toLowerCase());
    if (namesakes.length < 2) return null;
    const place = namesakes.findIndex((other) => other.id === id) + 1;
    const isHere = presence.people.some(({ person }) => person.id === id);
    const written = discussion.index.latestBy.get(id)?.body.slice(0, 60);
    return [
      `${place} of ${namesakes.length}`,
      kind,
      isHere ? 'here now' : 'away',
      written && `wrote “${written}”`,
    ]
      .filter(Boolean)
      .join(' · ');
  }

  function suggest() {
    typed = MENTION_BEFORE_CARET.exec(box.value.slice(0, box.selectionStart))?.[1];
    chosen = 0;
    // Someone may have joined since the box opened.
    if (typed === '') void people.refresh();
  }

  async function mention(person: Actor) {
    const before = `${value.slice(0, box.selectionStart - (typed?.length ?? 0))}${person.name} `;
    value = before + value.slice(box.selectionStart);
    onmention(person);
    typed = undefined;
    await tick();
    box.setSelectionRange(before.length, before.length);
  }

  function handleKey(event: KeyboardEvent) {
    if (event.isComposing) return;
    const person = suggestions[chosen];
    const step = { ArrowDown: 1, ArrowUp: suggestions.length - 1 }[event.key];
    if (!person || event.ctrlKey || event.metaKey) return onkeydown(event);
    if (step !== undefined) chosen = (chosen + step) % suggestions.length;
    else if (event.key === 'Enter' || event.key === 'Tab') void mention(person);
    else if (event.key === 'Escape') typed = undefined;
    else return;
    event.preventDefault();
  }
</script>

<div class="box">
  <textarea
    bind:this={box}
    bind:value
    dir="auto"
    aria-label={label}
    aria-autocomplete="list"
    aria-controls={suggestions.length ? id : undefined}
    aria-activedescendant={suggestions.length ? `${id}-${chosen}` : undefined}
    placeholder="{label}, or @ to mention someone"
    maxlength={MAX_COMMENT_LENGTH}
    oninput={suggest}
    onclick={suggest}
    onblur={() => (typed = undefined)}
    onkeydown={handleKey}></textarea>
  {#if suggestions.length > 0}
    <div {id} class="card" role="listbox" aria-label="People">
      {#each suggestions as person, index (person.id)}
        {const detail = $derived(distinguish(person))}
        <button
          id="{id}-{index}"
          type="button"
          class="menu-item"
          role="option"
          tabindex="-1"
          aria-selected={index === chosen}
          aria-label={detail ? `${person.name}, ${detail}` : person.name}
          onmousedown={(event) => event.preventDefault()}
          onclick={() => mention(person)}
        >
          <Avatar name={person.name} id={person.id} size={18} />
          <span class="truncate">
            {person.name}{#if detail}<span class="detail truncate small muted">{detail}</span>{/if}
          </span>
        </button>
      {/each}
    </div>
  {/if}
</div>

<style>
  .box {
    position: relative;
    display: grid;
  }
  textarea {
    min-height: 58px;
    max-height: 40dvh;
    field-sizing: content;
  }
  [role='listbox'] {
    position: absolute;
    inset: calc(100% + 4px) 0 auto;
    z-index: 2;
    padding: var(--space-1);
    background: var(--overlay);
    box-shadow: var(--shadow);
  }
  [aria-selected='true'] {
    background: var(--surface-3);
  }
  .detail {
    display: block;
  }
</style>
