import type { Sql, SqlValue } from '../../sql.js';

/** With fewer matches than this, sorting them is quicker than scanning all sessions in order. */
export const MAX_SELECTIVE_MATCHES = 1000;

/** A part of a statement, with the values for its question marks. */
export interface Clause {
  text: string;
  values: SqlValue[];
}

export const clause = (text: string, ...values: SqlValue[]): Clause => ({ text, values });

/** A clause on `sessions s`. It is `selective` if so few pass that a query should look them up by id. */
export type Restriction = Clause & { selective: boolean };

export const startFrom = ({ text, values }: Clause): Restriction => ({
  text: `s.id IN (${text})`,
  values,
  selective: true,
});

/** The offset makes PostgreSQL test each row, where it might otherwise list every match first. */
export const exists = (select: string): string => `EXISTS (${select} LIMIT 1 OFFSET 0)`;

export const isRare = async (sql: Sql, { text, values }: Clause): Promise<boolean> =>
  (await sql.get(`${text} LIMIT 1 OFFSET ${MAX_SELECTIVE_MATCHES}`, ...values)) === undefined;
