<script lang="ts">
  import type { Tone } from './types.js';

  interface Props {
    label: string;
    /** Null while the amount of work is unknown. */
    value: number | null;
    max?: number;
    tone?: Tone;
  }

  let { label, value, max = 1, tone = 'accent' }: Props = $props();
  const share = $derived(value === null ? 0.3 : Math.min(1, max ? value / max : 0));
</script>

<div role="progressbar" aria-label={label} aria-valuenow={value} aria-valuemax={max} data-tone={tone}>
  <span class={{ unknown: value === null }} style:width="{share * 100}%"></span>
</div>

<style>
  div {
    width: 100%;
    height: 4px;
    overflow: hidden;
    border-radius: 2px;
    background: var(--surface-3);
  }
  span {
    display: block;
    height: 100%;
    border-radius: inherit;
    background: var(--tone);
    transition: width 0.2s;
  }
  .unknown {
    animation: sweep 1.2s ease-in-out infinite;
  }
  @keyframes sweep {
    from {
      translate: -100%;
    }
    to {
      translate: 340%;
    }
  }
</style>
