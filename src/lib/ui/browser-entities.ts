/**
 * The pages' build puts this in place of the package `entities`, whose table of names is half of the Markdown
 * renderer's size. The browser has the same table.
 */
export function decodeHTMLStrict(reference: string): string {
  const area = document.createElement('textarea');
  area.innerHTML = reference;
  // HTML also reads some names without their semicolon, as in `&notit;`, and then leaves the rest. Markdown does not.
  return area.value.endsWith(';') && area.value !== ';' ? reference : area.value;
}
