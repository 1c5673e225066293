import { onMount } from 'svelte';

let count = $state(0);

/** Whether the page reports its own connection, so that the layout need not. */
export const hasConnectionBanner = (): boolean => count > 0;

export function registerConnectionBanner(): void {
  onMount(() => {
    count++;
    return () => count--;
  });
}
