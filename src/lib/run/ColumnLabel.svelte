<script lang="ts">
  import { armTitle } from '$lib/domain/arms.js';
  import type { Config } from '$lib/protocol/config.js';
  import type { Column } from './anchors.js';

  /** `config` tells whether the first variant is one of several, and so has a number. */
  let { column, config }: { column: Column; config?: Pick<Config, 'variants'> | null } = $props();
</script>

<span data-tone={column}>{armTitle(config, column)}</span>

<style>
  span {
    display: inline-flex;
    flex: none;
    align-items: center;
    gap: 6px;
    color: var(--tone);
    font-weight: 600;

    &::before {
      content: '';
      width: 8px;
      height: 8px;
      border-radius: 50%;
      background: currentColor;
    }
  }
</style>
