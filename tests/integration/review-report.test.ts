import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { report as reportSchema } from '../../src/lib/protocol/report.js';
import { openDocument } from '../support/live.js';
import { invite, voteFor } from '../support/review.js';
import { twoVoices, useReviewServer } from '../support/review-server.js';

const world = useReviewServer();
const report = (run: { path: string }, query: string) =>
  world.server.api.request('GET', `${run.path}/report?${query}`);

async function writeNotes(run: { get(): Promise<any> }, texts: Record<string, string>) {
  const notes = await openDocument(world.server.url, (await run.get()).notesRoom, world.server.token);
  for (const [name, text] of Object.entries(texts)) notes.doc.getText(name).insert(0, text);
  await notes.saved();
  notes.close();
}

test('every format holds the run, settings, metrics, comments, votes, notes and decision', async () => {
  const run = await world.finishedRun(['Where is my order', 'Thanks'], {
    dimensions: ['model', 'system_prompt'],
    variantModel: 'simulated-large',
    variantSystemPrompt: 'Be thorough',
    hypothesis: 'Larger is kinder',
  });
  const ana = await invite(world.server, run.id, 'reviewer', { name: 'Ana' });
  const { id } = await ana.post(`${run.path}/comments`, {
    turn: 0,
    arm: 'variant',
    body: 'Nicer',
    labels: ['good answer'],
  });
  await run.post('comments', { parentId: id, body: 'Slower though' });
  await voteFor(ana, run.path, 0, 'fancy', 'Warmer tone');
  await run.post('reveal');
  await writeNotes(run, { decision: 'Ship the variant', 'turn:0': 'Check the lookup' });

  const expected = [
    ...[
      'Where is my order',
      'About Where is my order',
      'A plain answer to Thanks',
      'A fancy answer to Thanks',
    ],
    ...[
      'Larger is kinder',
      'Be thorough',
      'base-model',
      'confirmed',
      'Simulated: answers from simulated-large',
    ],
    ...['Nicer', 'good answer', 'Slower though', 'Warmer tone', 'Ship the variant', 'Check the lookup'],
  ];
  for (const [format, type] of Object.entries({
    md: 'text/markdown',
    html: 'text/html',
    json: 'application/json',
  })) {
    const { text, headers } = await report(run, `format=${format}`);
    expect(
      expected.filter((words) => !text.includes(words)),
      format,
    ).toEqual([]);
    expect(headers.get('content-type')).toContain(type);
    expect(headers.get('content-disposition')).toBe(
      `attachment; filename=lockstep-review-${run.id}.${format}`,
    );
  }

  const { text: markdown } = await report(run, 'format=md');
  expect(markdown).toContain('| Tokens | 240 | 30 | 30 | ±0 |');
  expect(markdown).toContain('| Sighted | 0 | 0 | 1 |');
  expect(markdown).toContain('Variant preferred, 1 to 0');
  const { text: short } = await report(run, 'format=md&transcript=false');
  expect(short).toContain('Warmer tone');
  expect(short).not.toMatch(/answer to|Turn 2/);
  expect(reportSchema.parse((await report(run, 'format=json')).body).votes?.tally.variant).toBe(1);
  expect((await report(run, 'format=pdf')).status).toBe(400);
});

test('a report says when the run is unfinished or has drifted', async () => {
  expect((await report(await world.pendingRun(), '')).text).toContain(
    'The run is pending, with 0 of 2 turns finished',
  );
  const run = await world.finishedRun([
    { user: 'Refund my order', reply: 'Shall I send it to your card or as store credit?' },
    'The second one',
    'Thanks',
  ]);
  const { text } = await report(run, 'format=md');
  expect(text).toContain('Drift: from turn 2 on');
  expect(text.split('### Turn 3')[1]).toContain('after drift');
});

test('markup stays text in every format', async () => {
  const short = '<img src=x onerror=go()>|![a](//e.example/p)';
  const long = `${short}\n</details></style><script>go()</script>\n\n[link](javascript:go()) &lt; @someone\n\`\`\`\n<iframe>`;
  world.agent.script = (turn) => {
    twoVoices(turn);
    turn.tool(short, { [short]: long }, long);
    turn.say(long);
  };
  const run = await world.finishedRun([{ user: long, reply: long, model: short }], {
    dimensions: ['model', 'system_prompt'],
    variantModel: short,
    variantSystemPrompt: long,
    hypothesis: long,
  });
  const guest = await invite(world.server, run.id, 'driver', { name: short });
  const range = { start: 0, end: 9, quote: long };
  const comment = { turn: 0, arm: 'variant', toolCall: 1, range, body: long, labels: [short.slice(0, 24)] };
  const { id } = await guest.post(`${run.path}/comments`, comment);
  await guest.post(`${run.path}/comments/${id}/resolve`);
  for (const voter of [guest, world.server.api]) await voteFor(voter, run.path, 0, 'fancy', long);
  await guest.post(`${run.path}/reveal`);
  await writeNotes(run, { decision: long, 'turn:0': long });

  const tagsIn = (html: string) => new Set(html.match(/(?<=<)[a-z]\w*/g));
  const { text: html } = await report(run, 'format=html');
  const { text: markdown } = await report(run, 'format=md');
  const rendered = new MarkdownIt({ html: true }).render(markdown);
  for (const page of [html, rendered]) {
    expect(['img', 'script', 'iframe', 'a', 'link'].filter((tag) => tagsIn(page).has(tag))).toEqual([]);
    expect(page.split('</details>').length).toBe(page.split('<details').length);
    expect(page).toContain('&lt;img src=x onerror=go()&gt;|![a](//e.example/p)');
  }
  expect(html).toContain(`content="default-src 'none'`);
  expect(rendered).not.toContain('@someone');

  const { text: json, body } = await report(run, 'format=json');
  expect(json).not.toContain('<');
  expect(body).toMatchObject({ decision: long, comments: [{ body: long, author: { name: short } }] });
});

test('a report gives the turnout before the reveal, and keeps the votes on answers that were replaced', async () => {
  world.agent.script = (turn) =>
    turn.say(turn.session.overrides.model ? 'A **fancy** answer' : 'A plain answer');
  const run = await world.finishedRun();
  const ana = await invite(world.server, run.id, 'blind', { name: 'Ana' });
  for (const turn of [0, 1]) await voteFor(ana, run.path, turn, 'fancy', 'Warmer');
  await voteFor(world.server.api, run.path, 0, 'plain');
  const inBoth = async () => [(await report(run, 'format=md')).text, (await report(run, 'format=html')).text];
  for (const text of await inBoth()) expect(text).toContain('3 votes from 2 people');
  expect((await report(run, 'format=json')).body).toMatchObject({
    votes: null,
    turnout: { count: 3, voterCount: 2 },
  });

  await run.post('reveal');
  world.agent.script = (turn) => turn.say(`Again ${turn.text}`);
  await run.post('restart', { arm: 'variant' });
  await run.reaches({ status: 'completed', variantResponse: 'Again two' });
  const [markdown, html] = await inBoth();
  for (const text of [new MarkdownIt({ html: true }).render(markdown), html]) {
    expect(text).toMatch(/Round 1, on earlier answers[^]*Variant preferred, 2 to 1[^]*Warmer/);
    expect(text).toContain('A <strong>fancy</strong> answer');
    expect(text).not.toContain('Nobody voted');
  }
  expect(reportSchema.parse((await report(run, 'format=json')).body).earlierVotes).toHaveLength(1);
});
