import { z } from 'zod';
import { id, success, SUCCESS } from '../../../src/lib/protocol/common.js';
import { armName, runReport } from '../../../src/lib/protocol/run.js';
import type { Requirement } from '../../access/guard.js';
import type { Access } from '../../access/index.js';
import type { Replay } from '../../replay/index.js';
import type { RunCommand } from '../../replay/run-controls.js';
import { route } from '../route.js';

export const MAX_MESSAGE_CHARS = 500_000;

const turn = z.number().int().min(0);
const message = z.string().max(MAX_MESSAGE_CHARS).regex(/\S/, 'must not be blank');

interface CommandRoute<Body, Input> {
  summary: string;
  body: z.ZodType<Body, Input>;
  access?: Requirement;
  status?: number;
  toCommand(body: Body): RunCommand;
}

export function runCommandRoutes({ access: { creators }, replay }: { access: Access; replay: Replay }) {
  const command = <Name extends string, Body, Input>(
    name: Name,
    { toCommand, access, ...definition }: CommandRoute<Body, Input>,
  ) =>
    route({
      method: 'post',
      path: `/api/comparison-run/:runId/${name}` as const,
      access: access ?? { may: 'drive', on: 'run' },
      answer: success,
      ...definition,
      async handle({ params, actor, body }) {
        await replay.command(params.runId, toCommand(body), actor.name);
        return SUCCESS;
      },
    });

  return [
    command('start', {
      summary: 'Open the arms and stage the first turn',
      body: z.object({ autoRun: z.boolean().default(false) }),
      toCommand: (body) => ({ type: 'start', ...body }),
    }),
    command('send', {
      summary: 'Send the staged turn to the named arms, or to all that still need it',
      body: z.object({ turn, arms: z.array(armName).min(1).optional(), message: message.optional() }),
      status: 202,
      toCommand: (body) => ({ type: 'send', ...body }),
    }),
    command('auto', {
      summary: "Switch an arm's auto-run on or off",
      body: z.object({ arm: armName, enabled: z.boolean() }),
      toCommand: (body) => ({ type: 'auto', ...body }),
    }),
    command('retry', {
      summary: 'Make a new attempt at a failed, cancelled or interrupted turn',
      body: z.object({ arm: armName, turn }),
      toCommand: (body) => ({ type: 'retry', ...body }),
    }),
    command('cancel', {
      summary: 'Stop what is streaming, and auto-run with it',
      body: z.object({ arm: armName.optional() }),
      toCommand: (body) => ({ type: 'cancel', ...body }),
    }),
    command('skip', {
      summary: 'Pass over the staged turn, for every arm that has not completed it',
      body: z.object({ turn }),
      toCommand: (body) => ({ type: 'skip', ...body }),
    }),
    command('unskip', {
      summary: 'Stage a skipped turn again, while no arm has reached a later one',
      body: z.object({ turn }),
      toCommand: (body) => ({ type: 'unskip', ...body }),
    }),
    command('edit', {
      summary: 'Rewrite the staged message, while no arm has it',
      body: z.object({ turn, message }),
      toCommand: (body) => ({ type: 'edit', ...body }),
    }),
    command('add-turn', {
      summary: 'Add a turn at the end; `turn` is its index',
      body: z.object({ turn, message }),
      toCommand: (body) => ({ type: 'addTurn', ...body }),
    }),
    command('restart', {
      summary: 'Play an arm again from the top, in a new session, up to where it was',
      body: z.object({ arm: armName }),
      toCommand: (body) => ({ type: 'restart', ...body }),
    }),
    command('drop', {
      summary: 'Let the other arms go on without a variant that has stopped',
      body: z.object({ arm: armName }),
      toCommand: (body) => ({ type: 'drop', ...body }),
    }),
    command('answer', {
      summary: "Answer an arm's question with a permission option's id, or with a tool's result",
      body: z.object({ arm: armName, questionId: id, answer: z.string().max(MAX_MESSAGE_CHARS) }),
      toCommand: (body) => ({ type: 'answer', ...body }),
    }),
    command('update', {
      summary: 'Report on a run whose agents another program drives',
      access: { may: 'replay' },
      body: runReport,
      toCommand: (report) => ({ type: 'report', report }),
    }),
    route({
      method: 'post',
      path: '/api/comparison-run/:runId/fork',
      summary: 'Create a run that branches from this one at a turn',
      access: { may: 'replay' },
      body: z.object({ turn, message: message.optional(), configId: id.optional() }),
      answer: z.object({ runId: z.string() }),
      async handle({ params, actor, body: { configId, ...branch } }) {
        const config = configId === undefined ? undefined : await replay.config(configId);
        const fork = await replay.fork(params.runId, { ...branch, config, by: actor.name });
        return { runId: await creators.record(fork.id, actor) };
      },
    }),
  ];
}
