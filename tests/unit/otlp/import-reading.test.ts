import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { splitItems } from '../../../server/ingest/importers/split.js';
import { Warnings } from '../../../server/ingest/importers/warnings.js';
import { ENCODING_SAMPLE_BYTES, MAX_IMPORT_WARNINGS } from '../../../server/ingest/limits.js';
import { jsonLines, logRequest, otlpSpan, readImport, traceRequest } from '../../support/otlp.js';

const fixture = (name: string) =>
  readFileSync(new URL(`../../fixtures/imports/${name}`, import.meta.url), 'utf8');
const named = (name: string) => traceRequest(otlpSpan({ name }));
const namesIn = ({ spans }) => spans.map(({ name }) => name);
const utf16be = (text: string) => Buffer.from(text, 'utf16le').swap16();

describe.each(['conversations.jsonl', 'jaeger.json', 'langfuse.json'])('%s', (name) => {
  const text = fixture(name);
  it.each<[string, Buffer | string]>([
    ['a byte-order mark', `\uFEFF${text}`],
    ['CRLF', text.replaceAll('\n', '\r\n')],
    ['CR', text.replaceAll('\n', '\r')],
    ['blank lines', `\n \n${text.replaceAll('\n', '\n\t\n')}`],
    ['no last newline', text.trimEnd()],
    ['UTF-16', Buffer.from(`\uFEFF${text}`, 'utf16le')],
    ['big-endian UTF-16', utf16be(`\uFEFF${text}`)],
    ['UTF-16 without a mark', Buffer.from(text, 'utf16le')],
    ['gzip', gzipSync(text)],
    ['gzipped UTF-16', gzipSync(utf16be(text))],
  ])('reads the same with %s, however it is cut into chunks', async (_change, file) => {
    const expected = await readImport(text);
    expect(expected.spans.length).toBeGreaterThan(2);
    expect(expected.warnings).toEqual([]);
    for (const chunkSize of [3, 65_536]) expect(await readImport(file, chunkSize)).toEqual(expected);
  });
});

describe('layouts', () => {
  const [a, b] = [named('a'), named('b')];
  it.each([
    ['JSON lines', jsonLines(a, b)],
    ['an array', JSON.stringify([a, b])],
    ['an indented array', JSON.stringify([a, b], null, 2)],
    ['an array with an item a line', `[\n${JSON.stringify(a)},\n${JSON.stringify(b)}\n]`],
    ['indented values in a row', `${JSON.stringify(a, null, 1)}\n${JSON.stringify(b, null, 1)}`],
    ['files with marks, joined', `\uFEFF${jsonLines(a)}\uFEFF${jsonLines(b)}`],
    ["Tempo's and Jaeger's envelopes", jsonLines({ trace: a }, { result: b }, { resourceMetrics: [] })],
  ])('reads %s', async (_layout, file) => {
    const read = await readImport(file, 7);
    expect([namesIn(read), read.warnings]).toEqual([['a', 'b'], []]);
  });

  it('reads logs and spans from one request', async () => {
    const { spans, logs } = await readImport({ ...a, ...logRequest({ eventName: 'said' }) });
    expect([spans.length, logs[0].event_name]).toEqual([1, 'said']);
  });

  it('reads messages as one conversation whether they are an array, lines or a record', async () => {
    const messages = [
      { role: 'user', content: 'Hello' },
      { role: 'assistant', content: 'Hi.' },
    ];
    const expected = await readImport({ messages });
    expect(namesIn(expected)).toEqual(['invoke_agent', 'chat']);
    for (const file of [
      JSON.stringify(messages, null, 2),
      jsonLines(...messages),
      JSON.stringify([messages]),
    ]) {
      expect(await readImport(file)).toEqual(expected);
    }
    expect((await readImport(jsonLines(messages, messages.slice(0, 1)))).spans).toHaveLength(3);
  });

  it('adds the logged response to the messages of a request', async () => {
    const request = { model: 'm', messages: [{ role: 'user', content: 'Hello' }] };
    const { spans } = await readImport({
      request,
      response: { choices: [{ message: { role: 'assistant', content: 'Hi.' } }] },
    });
    expect(spans[1]).toMatchObject({
      name: 'chat m',
      attributes: { 'gen_ai.output.messages': expect.stringContaining('Hi.') },
    });
  });

  it('gives items before the rest of the file has been read', async () => {
    for (const [opening, separator] of [
      ['', '\n'],
      ['[', ',\n'],
    ]) {
      let sent = 0;
      async function* endless() {
        for (yield opening; ; sent++) yield `{"n":1}${separator}`;
      }
      let received = 0;
      for await (const { value } of splitItems(endless(), new Warnings()))
        if ((received += (value as any).n) === 1000) break;
      expect(sent).toBeLessThanOrEqual(1000);
    }
  });
});

describe('bad input', () => {
  it('reports each bad line by its number and loads the rest', async () => {
    const file = `{"resourceSpans":[\n\n${jsonLines(named('a'))}oops\n{"hello":1}\n${jsonLines(named('b'), { resourceSpans: 1 })}`;
    const read = await readImport(file);
    expect(namesIn(read)).toEqual(['a', 'b']);
    expect(read.warnings).toEqual([
      expect.stringMatching(/^Line 1: This is not JSON/),
      expect.stringMatching(/^Line 4: This is not JSON/),
      expect.stringMatching(/^Line 5: Expected OTLP.* an object with "hello"/),
      'Line 7: This is not OTLP: resourceSpans must be a list.',
    ]);
  });

  it('loads the members of an array around a bad one, and before a cut', async () => {
    const read = await readImport(
      `[\n${JSON.stringify(named('a'))},\n{\n"x" 1\n},\n${JSON.stringify(named('b'))},\n{"resourceSp`,
    );
    expect(namesIn(read)).toEqual(['a', 'b']);
    expect(read.warnings).toEqual([
      expect.stringMatching(/^Line 4: This is not JSON/),
      'Line 7: The file ends before this value does.',
    ]);
  });

  it('loads what a damaged gzip file still holds', async () => {
    const whole = gzipSync(jsonLines(...Array.from({ length: 2000 }, (_, n) => named(`span ${n}`))));
    const read = await readImport(whole.subarray(0, whole.length / 2), 256);
    expect(read.spans[0].name).toBe('span 0');
    expect(read.warnings[0]).toContain('gzip data is damaged');
  });

  it('reads Windows-1252, and says so', async () => {
    const read = await readImport(Buffer.from(JSON.stringify(named('caf\xe9 \x80')), 'latin1'));
    expect([namesIn(read), read.warnings]).toEqual([['café €'], [expect.stringContaining('Windows-1252')]]);
  });

  it.each<[BufferEncoding, string, unknown[]]>([
    ['utf8', 'café', []],
    ['latin1', 'caf\uFFFD', [expect.stringContaining('save it as UTF-8')]],
  ])('never misreads a late first accent in %s without saying so', async (encoding, name, warnings) => {
    const file = `${' '.repeat(1023)}\n`.repeat(ENCODING_SAMPLE_BYTES / 1024) + jsonLines(named('café'));
    const read = await readImport(Buffer.from(file, encoding));
    expect([namesIn(read), read.warnings]).toEqual([[name], warnings]);
  });

  it("reads Python's NaN and Infinity as null, except in text, and says so", async () => {
    const file = (missing, low) =>
      `{"score":${missing},"low":${low},"messages":[{"role":"user","content":"Is \\"NaN\\" Infinity?"}]}`;
    expect(await readImport(file('NaN', '-Infinity'))).toEqual({
      ...(await readImport(file(null, null))),
      warnings: ['Line 1: NaN and Infinity are not JSON, and were read as null.'],
    });
  });

  it('names a role that it does not know, and makes no turn of it', async () => {
    const chat = (role) => [
      { role: 'user', content: 'Hi' },
      { role, content: 'Hello' },
    ];
    const padded = await readImport(chat(' Assistant '));
    expect([padded.spans.length, padded.warnings]).toEqual([2, []]);
    const unknown = await readImport(chat('concierge'));
    expect([unknown.spans.length, unknown.warnings]).toEqual([
      1,
      [expect.stringContaining('the role "concierge" were left out')],
    ]);
  });

  it('names a format that it cannot read', async () => {
    await expect(readImport(Buffer.from('504b03041400', 'hex'))).rejects.toThrow('zip archive');
  });

  it('survives nesting that would overflow the stack', async () => {
    const deep = `{"messages":[{"role":"user","content":"Hi"}],"x":${'['.repeat(100_000)}${']'.repeat(100_000)}}\n`;
    const read = await readImport(deep + jsonLines(named('a')));
    expect([namesIn(read), read.warnings]).toEqual([
      ['a'],
      [expect.stringMatching(/^Line 1: .*nested too deeply/)],
    ]);
  });

  it('holds an item to its limit', async () => {
    const warnings = new Warnings();
    const items = await Readable.from(
      splitItems(Readable.from(['{"a":1}\n{"a":22}\n{"a":3}']), warnings, 7),
    ).toArray();
    expect(items.map(({ value }) => value.a)).toEqual([1, 3]);
    expect(warnings.list()).toEqual([expect.stringMatching(/^Line 2: This value is longer than/)]);
  });

  it('counts the warnings beyond its limit', async () => {
    const withBad = async (count: number) =>
      (await readImport(jsonLines(named('a')) + 'x\n'.repeat(count))).warnings;
    expect(await withBad(MAX_IMPORT_WARNINGS)).toHaveLength(MAX_IMPORT_WARNINGS);
    expect((await withBad(MAX_IMPORT_WARNINGS + 1)).slice(MAX_IMPORT_WARNINGS)).toEqual(['And 1 more.']);
  });
});

describe('formats', () => {
  it("turns Jaeger's tags, references and logs back into OpenTelemetry's fields", async () => {
    const [root, chat, get] = (await readImport(fixture('jaeger.json'))).spans;
    expect(root).toMatchObject({
      trace_id: '00000000000000004bf92f3577b34da6',
      span_id: '00000000000000a1',
      kind: 2,
      start_time_unix_nano: '1767225600000001000',
      end_time_unix_nano: '1767225600900001000',
      resource_attributes: { 'service.name': 'cafe', 'host.name': 'till' },
    });
    expect(chat).toMatchObject({
      parent_span_id: root.span_id,
      scope: { name: 'shop' },
      attributes: { order: 9007199254740993n, 'gen_ai.usage.output_tokens': 3 },
      links: [{ span_id: '0000000000000078' }],
    });
    expect(get).toMatchObject({
      status_code: 2,
      status_message: 'timed out',
      events: [{ name: 'exception' }],
    });
  });

  it("joins the rows of Langfuse's bulk export as the trace's own download does", async () => {
    const { trace, observations } = JSON.parse(fixture('langfuse.json'));
    const toRow = (record: object) =>
      Object.fromEntries(
        Object.entries(record).map(([key, value]) => [
          key.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`),
          /time/i.test(key) ? value.replace('T', ' ').replace('Z', '000') : value,
        ]),
      );
    const outline = ({ spans }) =>
      spans.map((span) => [span.trace_id, span.span_id, span.parent_span_id, span.start_time_unix_nano]);
    const expected = outline(await readImport({ ...trace, observations }));
    expect(expected).toHaveLength(4);
    expect(outline(await readImport(jsonLines(...[...observations, trace].map(toRow))))).toEqual(expected);
  });

  it('skips a span whose time it would have to guess', async () => {
    const read = await readImport(fixture('langfuse.json').replace('2026-01-01T00:00:00.610Z', '01/02/2026'));
    expect(namesIn(read)).toEqual(['plan', 'answer', 'support']);
    expect(read.warnings).toEqual([
      'Line 1: "find_order" was skipped: its startTime "01/02/2026" could have its day or its month first. Write it as 2026-05-28T20:26:40Z.',
    ]);
  });

  it('keeps the ids of a conversation fixed, since stored imports rely on them', async () => {
    const { spans } = await readImport({ messages: [{ content: 'Hello', role: 'user' }] });
    expect([spans[0].attributes['gen_ai.conversation.id'], spans[0].trace_id, spans[0].span_id])
      .toMatchInlineSnapshot(`
      [
        "import-9e641c28943b",
        "671c27225623df3f63720834bc5d7a6e",
        "b61428623de8b6b8",
      ]
    `);
  });
});
