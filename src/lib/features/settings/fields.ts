/** An empty field leaves its key out of the settings. */
export const optional = (text: string): string | undefined => text.trim() || undefined;

export function listOf(text: string, separator: RegExp = /[,\n]/): string[] | undefined {
  const items = text.split(separator).flatMap((item) => optional(item) ?? []);
  return items.length > 0 ? items : undefined;
}
