import type { Actor } from '../../../src/lib/protocol/access.js';
import type { Sql } from './sql.js';

/** The people with these ids, under their current names. People are never deleted, so every stored id has one. */
export async function peopleOf(sql: Sql, ids: Iterable<string | null>): Promise<Map<string, Actor>> {
  const wanted = [...new Set(ids)].filter((id) => id !== null);
  if (wanted.length === 0) return new Map();
  const people = await sql.all<Actor>('SELECT kind, id, name FROM people WHERE id IN ?', wanted);
  return new Map(people.map((person) => [person.id, person]));
}

/** A row that has a person's id where `Item` has the person. */
export type WithId<Item, Field extends keyof Item> = Omit<Item, Field> & Record<Field, string>;

/** Puts the person in place of their id, in one field of each row. */
export async function withPeople<Field extends string, Row extends Record<Field, string>>(
  sql: Sql,
  field: Field,
  rows: Row[],
): Promise<(Omit<Row, Field> & Record<Field, Actor>)[]> {
  const people = await peopleOf(
    sql,
    rows.map((row) => row[field]),
  );
  return rows.map((row) => ({ ...row, [field]: people.get(row[field]) }));
}
