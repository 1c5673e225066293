import { z } from 'zod';
import { id, json, paging, success, SUCCESS } from '../../../src/lib/protocol/common.js';
import { config, configInput } from '../../../src/lib/protocol/config.js';
import { preview, previewInput, replayScope } from '../../../src/lib/protocol/preview.js';
import { armName, providerRequest, run, runSummary } from '../../../src/lib/protocol/run.js';
import type { Access } from '../../access/index.js';
import { found } from '../../util/errors.js';
import type { Datasets } from '../../datasets/index.js';
import type { Replay } from '../../replay/index.js';
import { route } from '../route.js';
import { IMAGE_TYPES, sendImage } from '../send-image.js';

const WATCH = { may: 'watch', on: 'run' } as const;
const position = z.coerce.number().int().min(0);

export interface RunRouteDeps {
  datasets: Datasets;
  access: Access;
  replay: Replay;
  /** The current names of a run's Yjs documents. */
  documentNames(runId: string): { room: string; notesRoom: string };
}

export function runRoutes({ access: { creators }, datasets, replay, documentNames }: RunRouteDeps) {
  return [
    route({
      method: 'post',
      path: '/api/comparison-config',
      summary: 'Save a config; one with a known id is replaced',
      access: { may: 'replay' },
      body: configInput,
      answer: z.object({ id: z.string() }),
      handle: async ({ body }) => ({ id: (await replay.saveConfig(body)).id }),
    }),
    route({
      method: 'get',
      path: '/api/comparison-config',
      summary: 'The config saved last, or null',
      access: { may: 'browse' },
      answer: config.nullable(),
      handle: () => replay.latestConfig(),
    }),
    route({
      method: 'get',
      path: '/api/comparison-config/:configId',
      summary: 'One config',
      access: { may: 'browse' },
      answer: config,
      handle: ({ params }) => replay.config(params.configId),
    }),
    route({
      method: 'post',
      path: '/api/comparison-preview',
      summary:
        'What a config would change in some sessions, could not carry, and cost; nothing is stored or sent',
      access: { may: 'replay' },
      body: previewInput,
      answer: preview,
      async handle({ body, response }) {
        const disconnected = new AbortController();
        response.once('close', () => disconnected.abort());
        const { sessionIds, recordings } =
          body.sessionIds && body.datasetId
            ? { sessionIds: body.sessionIds, recordings: datasets.versions.recordings(body.datasetId) }
            : await datasets.versions.toPlay(body, { keep: false });
        return replay.preview({ ...body, sessionIds }, disconnected.signal, recordings);
      },
    }),
    route({
      method: 'post',
      path: '/api/run-comparison',
      summary: 'Create a run of a session, of one of its turns or of one model call; nothing is sent yet',
      access: { may: 'replay' },
      body: replayScope.extend({ sessionId: id, configId: id }),
      answer: z.object({ runId: z.string(), firstUserMessage: z.string(), config }),
      async handle({ actor, body: { sessionId, configId, ...scope } }) {
        const chosen = await replay.config(configId);
        const created = await replay.create(sessionId, chosen, scope);
        await creators.record(created.id, actor);
        return { runId: created.id, firstUserMessage: created.firstUserMessage, config: chosen };
      },
    }),
    route({
      method: 'post',
      path: '/api/review-room',
      summary: 'Open a recorded session as a room, without replaying it',
      access: { may: 'replay' },
      body: z.object({ sessionId: id }),
      answer: z.object({ runId: z.string() }),
      handle: async ({ actor, body }) => ({
        runId: await creators.record((await replay.reviewRun(body.sessionId)).id, actor),
      }),
    }),
    route({
      method: 'get',
      path: '/api/comparison-runs',
      summary: 'Runs, newest first',
      access: { may: 'browse' },
      query: z.object({
        sourceSessionId: id.optional(),
        parentRunId: id.optional(),
        experimentId: id.optional(),
        ...paging(50),
      }),
      answer: z.array(runSummary),
      handle: async ({ query }) => creators.nameEach(await replay.list(query)),
    }),
    route({
      method: 'get',
      path: '/api/comparison-run/:runId',
      summary: 'One run, with its arms and the names of its live documents',
      access: WATCH,
      answer: run,
      handle: async ({ params: { runId } }) => ({
        ...(await creators.name(found(await replay.get(runId), `run "${runId}"`))),
        ...documentNames(runId),
      }),
    }),
    route({
      method: 'delete',
      path: '/api/comparison-run/:runId',
      summary: 'Stop a run and delete it, with its links, comments, votes and notes',
      access: { may: 'delete' },
      answer: success,
      handle: ({ params }) => replay.delete(params.runId).then(() => SUCCESS),
    }),
    route({
      method: 'get',
      path: '/api/comparison-run/:runId/tool-call',
      summary: "A tool call's whole input and output",
      access: WATCH,
      query: z.object({ column: z.enum(['original', ...armName.options]), turn: position, index: position }),
      answer: z.object({ input: json, output: json }),
      async handle({ params, query: { column, turn, index } }) {
        const { input, output } = found(
          (await replay.toolCalls(params.runId, column, turn))[index],
          'such tool call',
        );
        return { input, output };
      },
    }),
    route({
      method: 'get',
      path: '/api/comparison-run/:runId/requests',
      summary: 'The exact requests that direct replay or the gateway sent to the provider in one turn',
      access: WATCH,
      query: z.object({ arm: armName, turn: position }),
      answer: z.object({ requests: z.array(providerRequest) }),
      handle: async ({ params, query }) => ({
        requests: await replay.requests(params.runId, query.arm, query.turn),
      }),
    }),
    route({
      method: 'get',
      path: '/api/comparison-run/:runId/image',
      summary: 'An image in a recorded user message',
      access: WATCH,
      query: z.object({ turn: position, index: position }),
      answer: { contentTypes: IMAGE_TYPES },
      async handle({ params, query, response }) {
        sendImage(
          response,
          found((await replay.userImages(params.runId, query.turn))[query.index], 'such image').url,
        );
      },
    }),
  ];
}
