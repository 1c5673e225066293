<script lang="ts" module>
  import { createSubscriber } from 'svelte/reactivity';

  const followClock = createSubscriber((update) => {
    const timer = setInterval(update, 30_000);
    return () => clearInterval(timer);
  });
</script>

<script lang="ts">
  import { formatDateTime, formatRelative } from './format.js';

  /** In ms since 1970, or ISO 8601. */
  let { time }: { time: number | string } = $props();

  const text = $derived.by(() => {
    followClock();
    return formatRelative(time);
  });
</script>

<time class="num" datetime={new Date(time).toISOString()} title={formatDateTime(time)}>{text}</time>
