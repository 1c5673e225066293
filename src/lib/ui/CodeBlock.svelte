<script lang="ts">
  import CopyButton from './CopyButton.svelte';

  let { code, title }: { code: string; title?: string } = $props();
</script>

<div class="block">
  {#if title}<div class="title eyebrow">{title}</div>{/if}
  <pre class="plain-text">{code}</pre>
  <span class="copy"><CopyButton text={code} label={title ? `Copy ${title}` : 'Copy'} /></span>
</div>

<style>
  .block {
    position: relative;
    min-width: 0;
    border: 1px solid var(--border);
    border-radius: 8px;
    background: var(--surface-2);
  }
  .title {
    padding: var(--space-2) 40px var(--space-2) var(--space-3);
    border-bottom: 1px solid var(--border);
  }
  pre {
    padding: var(--space-2) 40px var(--space-2) var(--space-3);
    line-height: 1.6;
  }
  .copy {
    position: absolute;
    top: 5px;
    right: 5px;
  }
</style>
