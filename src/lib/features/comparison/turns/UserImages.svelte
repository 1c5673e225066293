<script lang="ts">
  import ImageOff from '@lucide/svelte/icons/image-off';
  import type { ImagePart } from '$lib/protocol/conversation.js';
  import Badge from '$lib/ui/Badge.svelte';

  let { images }: { images: ImagePart[] } = $props();
  const isLocal = (url: string) => url.startsWith('data:image/') || url.startsWith('/api/');
</script>

<div class="row wrap">
  {#each images as { url }, index (index)}
    {#if isLocal(url)}
      <img src={url} alt="Attachment {index + 1} from the user" loading="lazy" />
    {:else}
      <Badge icon={ImageOff} title={url}>Remote image, not loaded</Badge>
    {/if}
  {/each}
</div>

<style>
  img {
    max-width: 100%;
    height: 120px;
    border: 1px solid var(--border);
    border-radius: var(--radius);
    object-fit: scale-down;
  }
</style>
