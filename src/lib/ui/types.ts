import type { Component } from 'svelte';
import type { VariantName } from '../protocol/arm-names.js';

export type Tone =
  'neutral' | 'accent' | 'control' | VariantName | 'original' | 'success' | 'warning' | 'danger';

/** A Lucide icon. */
export type Icon = Component<{ size?: number | string }>;
