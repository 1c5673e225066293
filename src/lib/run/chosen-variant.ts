import { goto } from '$app/navigation';
import { page } from '$app/state';
import type { VariantName } from '$lib/protocol/arm-names.js';

/** The variant that the URL's `arm` names, or else the first of the list. */
export const chosenVariant = <Variant extends { arm: VariantName }>(variants: Variant[]): Variant =>
  variants.find(({ arm }) => arm === page.url.searchParams.get('arm')) ?? variants[0]!;

export function chooseVariant(arm: VariantName): void {
  const url = new URL(page.url);
  url.searchParams.set('arm', arm);
  void goto(url, { replaceState: true, noScroll: true, keepFocus: true });
}
