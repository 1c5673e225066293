import { DAY_MS } from '../../../../src/lib/domain/clock.js';
import type { JsonObject } from '../../../../src/lib/protocol/json.js';
import { asNumber } from '../../../telemetry/content/values.js';
import { LATEST_TIME, Malformed, quote } from '../../otlp/decode/collector.js';
import { textOf } from '../../otlp/decode/json-values.js';
import type { Reading } from '../reading.js';
import { looseField, type Field } from './fields.js';
import { NAMES } from './names.js';

export const NANOS_PER_MS = 1_000_000n;
/** The day that spreadsheets number 1 January 1970. */
const SERIAL_OF_EPOCH = 25_569;
const SERIAL_OF_2000 = 36_526;
const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
const MAX_TIME_CHARACTERS = 64;

const TIME_OF_DAY =
  /(?:T|,? +)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?\s?([AP]M)? ?(?:Z|UTC|GMT)?(?:([+-])(\d\d):?(\d\d)?)?$/i;
const AMBIGUOUS = 'could have its day or its month first';
const UNREADABLE = 'is not a time';

/** Counts from 1970. Their size tells seconds from milliseconds, microseconds and nanoseconds. */
function fromNumber(text: string): bigint | undefined {
  const number = Number(text);
  if (number >= SERIAL_OF_2000 && number < 100_000)
    return BigInt(Math.round((number - SERIAL_OF_EPOCH) * DAY_MS)) * NANOS_PER_MS;
  if (!(number >= 1e8 && number < 1e19)) return undefined;
  const [whole = '', fraction = ''] = (/e/i.test(text) ? number.toFixed(3) : text).split('.');
  const digits = number < 1e11 ? 9 : number < 1e14 ? 6 : number < 1e17 ? 3 : 0;
  return BigInt(whole + fraction.padEnd(digits, '0').slice(0, digits));
}

function dayOf(text: string): [year: number, month: number, day: number] | typeof AMBIGUOUS | undefined {
  const yearFirst = /^(\d{4})([-/.]?)(\d\d?)\2(\d\d?)$/.exec(text);
  if (yearFirst) return [Number(yearFirst[1]), Number(yearFirst[3]), Number(yearFirst[4])];
  const yearLast = /^(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)$/.exec(text);
  if (yearLast) {
    const [a, b, year] = [Number(yearLast[1]), Number(yearLast[3]), Number(yearLast[4]?.padStart(4, '20'))];
    if (yearLast[2] === '.' || a > 12 || a === b) return [year, b, a];
    return b > 12 ? [year, a, b] : AMBIGUOUS;
  }
  const named = /^(?:[a-z]+, )?(?:(\d\d?)[ -]([a-z]+)|([a-z]+) (\d\d?)),?[ -](\d{4})$/i.exec(text);
  const month = MONTHS.indexOf((named?.[2] ?? named?.[3] ?? '').slice(0, 3).toLowerCase()) + 1;
  return named && month ? [Number(named[5]), month, Number(named[1] ?? named[4])] : undefined;
}

function fromText(text: string): bigint | typeof AMBIGUOUS | undefined {
  const clock = TIME_OF_DAY.exec(text);
  const date = dayOf(text.slice(0, clock?.index));
  if (!Array.isArray(date)) return date;
  const [year, month, day] = date;
  const [, hour = 0, minute = 0, second = 0, fraction = '', half, sign, zoneHours = 0, zoneMinutes = 0] =
    clock ?? [];
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
  const local = new Date(Date.UTC(year, month - 1, day, hours, Number(minute), Number(second)));
  const exists = local.getUTCMonth() === month - 1 && local.getUTCHours() === hours && year >= 1970;
  const offset = (sign === '-' ? -1 : 1) * (Number(zoneHours) * 60 + Number(zoneMinutes)) * 60_000;
  if (!exists) return undefined;
  return BigInt(local.getTime() - offset) * NANOS_PER_MS + BigInt(fraction.padEnd(9, '0').slice(0, 9));
}

/** A time in nanoseconds, or else what is wrong with it. A time without a zone is UTC, as databases export it. */
function parseTime(field: Field): bigint | string {
  // OpenTelemetry's JavaScript SDK keeps a time as seconds and nanoseconds.
  const isPair = Array.isArray(field) && field.length === 2;
  const text = isPair ? `${textOf(field[0])}.${textOf(field[1]).padStart(9, '0')}` : textOf(field).trim();
  if (text.length > MAX_TIME_CHARACTERS) return UNREADABLE;
  const isNumber = /^\d+([.,]\d+)?(e\+?\d+)?$/i.test(text);
  const time = (isNumber ? fromNumber(text.replace(',', '.')) : undefined) ?? fromText(text);
  if (time === AMBIGUOUS) return time;
  return time !== undefined && time > 0n && time <= LATEST_TIME ? time : UNREADABLE;
}

/** Reads the time of a span, which is skipped if it has none. */
export function requiredTime(field: Field, name: string): bigint {
  if (field == null) throw new Malformed(`it has no ${name}`);
  const time = parseTime(field);
  if (typeof time === 'bigint') return time;
  throw new Malformed(`its ${name} ${quote(textOf(field))} ${time}. Write it as 2026-05-28T20:26:40Z`);
}

/** Reads the time of a conversation or a message, which can do without. */
export function optionalTime(field: Field, reading: Reading): bigint | undefined {
  if (field == null || field === '') return undefined;
  const time = parseTime(field);
  if (typeof time === 'bigint') return time;
  reading.findings.leaveOut('Times that could not be read');
  reading.warnOnce(
    `${quote(textOf(field))} ${time}, so it was not used. A conversation with no time is dated at its import. Write times as 2026-05-28T20:26:40Z.`,
    time,
  );
  return undefined;
}

/** When a record or row says that it began. A spreadsheet may have the date and the time of day in two columns. */
export function startOf(record: JsonObject, reading: Reading): bigint | undefined {
  const [date, time] = [looseField(record, ['date']), looseField(record, ['time'])];
  const isSplit = date && /^\d\d?:\d\d/.test(textOf(time)) && looseField(record, NAMES.time) === date;
  if (isSplit) return optionalTime(`${textOf(date)} ${textOf(time)}`, reading);
  const given = looseField(record, NAMES.time);
  // A small number called "time" is how long something took.
  return given === time && (asNumber(time) ?? Infinity) < 1e8 ? undefined : optionalTime(given, reading);
}

/** When a record says that it ended. A duration counts only if its name gives its unit. */
export function endOf(record: JsonObject, start: bigint | undefined, reading: Reading): bigint | undefined {
  const ms = asNumber(looseField(record, NAMES.milliseconds));
  if (start !== undefined && ms !== undefined && ms > 0 && ms < DAY_MS * 365)
    return start + BigInt(Math.round(ms * 1e6));
  return optionalTime(looseField(record, NAMES.end), reading);
}
