<script lang="ts">
  import X from '@lucide/svelte/icons/x';
  import type { Snippet } from 'svelte';
  import Button from './Button.svelte';

  interface Props {
    open: boolean;
    title: string;
    description?: string;
    width?: number;
    onclose?: () => void;
    children: Snippet;
    footer?: Snippet;
  }

  let { open = $bindable(), title, description, width = 480, onclose, children, footer }: Props = $props();
  const id = $props.id();

  function show(dialog: HTMLDialogElement) {
    const opener = document.activeElement;
    dialog.showModal();
    return () => opener instanceof HTMLElement && opener.focus({ preventScroll: true });
  }

  function close() {
    open = false;
    onclose?.();
  }

  function closeFromBackdrop(event: MouseEvent) {
    if (event.target !== event.currentTarget) return;
    // A double click on the button that opens the dialog ends here. It must not close it, or take the focus.
    event.preventDefault();
    if (event.detail <= 1) close();
  }
</script>

{#if open}
  <dialog
    {@attach show}
    aria-labelledby={id}
    style:width="{width}px"
    onclose={close}
    onmousedown={closeFromBackdrop}
  >
    <header>
      <h2 {id}>{title}</h2>
      {#if description}<p class="muted">{description}</p>{/if}
    </header>
    <div class="body stack">{@render children()}</div>
    {#if footer}<footer class="row wrap">{@render footer()}</footer>{/if}
    <!-- This comes last so that the dialog's first field gets the focus. -->
    <span class="close"><Button variant="ghost" size="sm" icon={X} label="Close" onclick={close} /></span>
  </dialog>
{/if}

<style>
  dialog {
    display: flex;
    flex-direction: column;
    max-width: calc(100vw - 24px);
    max-height: 80dvh;
    margin-top: 10dvh;
    padding: 0;
    border: 1px solid var(--border);
    border-radius: 12px;
    background: var(--overlay);
    box-shadow: var(--shadow);
    color: var(--text);
    font: var(--text-md) / 1.5 var(--font);
    text-align: left;
    white-space: normal;
  }
  dialog::backdrop {
    background: #0b0c1080;
  }
  header {
    padding: 18px 48px 0 20px;
    overflow-wrap: anywhere;
  }
  h2 {
    font-size: var(--text-xl);
  }
  .body {
    padding: var(--space-4) 20px 20px;
    overflow: auto;
  }
  .body > :global(*) {
    flex-shrink: 0;
  }
  footer {
    justify-content: flex-end;
    padding: var(--space-3) 20px;
    border-top: 1px solid var(--border);
  }
  .close {
    position: absolute;
    top: 16px;
    right: 14px;
  }
</style>
