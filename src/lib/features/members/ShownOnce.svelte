<script lang="ts">
  import CopyButton from '$lib/ui/CopyButton.svelte';

  /** A new link or key. `note` says what to do with it. */
  let { label, secret, note }: { label: string; secret: string; note: string } = $props();
</script>

<div class="secret stack">
  <div class="row">
    <input
      class="grow mono"
      readonly
      aria-label={label}
      value={secret}
      onfocus={({ currentTarget }) => currentTarget.select()}
    />
    <CopyButton text={secret} showLabel />
  </div>
  <p class="small" role="status">{note} Lockstep keeps only its hash, so it cannot be shown again.</p>
</div>

<style>
  .secret {
    --gap: var(--space-2);
    padding: var(--space-3);
    border-radius: var(--radius);
    background: var(--surface-2);
  }
</style>
