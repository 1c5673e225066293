import type { Actor } from '../../../../src/lib/protocol/access.js';

/** SQL for the person whose id is in `column`, as JSON, so that rows always carry the current name. */
export const personJson = (column: string): string =>
  `(SELECT json_object('kind', kind, 'id', people.id, 'name', name) FROM people WHERE people.id = ${column})`;

export const toPerson = (json: string): Actor => JSON.parse(json) as Actor;
