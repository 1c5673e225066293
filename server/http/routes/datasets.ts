import { pipeline } from 'node:stream/promises';
import { z } from 'zod';
import { id, paging, success, SUCCESS } from '../../../src/lib/protocol/common.js';
import {
  caseDetail,
  caseEdit,
  caseSummary,
  checkProposals,
  dataset,
  datasetEdit,
  datasetImport,
  datasetReceipt,
  datasetResult,
  newCases,
  newDataset,
  proposalInput,
  sessionCase,
} from '../../../src/lib/protocol/datasets.js';
import { newSessionSet, sessionSet } from '../../../src/lib/protocol/telemetry.js';
import type { Datasets } from '../../datasets/index.js';
import type { Experiments } from '../../experiments/index.js';
import { codeOf } from '../../util/errors.js';
import { route } from '../route.js';
import { uploadStream } from './ingest.js';

const JSON_LINES = 'application/x-ndjson';
const [read, change] = [{ may: 'browse' }, { may: 'curate' }] as const;
// A case's id goes in the query, because `..` in a path would name the dataset instead.
const caseQuery = z.object({ caseId: id });
const versionQuery = z.object({
  version: z.coerce.number().int().min(1).optional().meta({ description: 'One that an experiment ran' }),
});

const fileName = (name: string) => `${name.replace(/[^\p{L}\p{N}._ -]+/gu, '-')}.jsonl`;

export function datasetRoutes({ datasets, experiments }: { datasets: Datasets; experiments: Experiments }) {
  return [
    route({
      method: 'get',
      path: '/api/datasets',
      summary: 'The datasets, most recently changed first',
      access: read,
      answer: z.array(dataset),
      handle: () => datasets.list(),
    }),
    route({
      method: 'post',
      path: '/api/datasets',
      summary: 'Make a dataset. A name that is taken gets a number',
      access: change,
      body: newDataset,
      answer: datasetReceipt,
      handle: ({ body }) => datasets.create(body),
    }),
    route({
      method: 'post',
      path: '/api/datasets/import',
      summary: 'Load a file of cases, sent as the body, into the dataset of this name',
      access: change,
      query: datasetImport,
      upload: true,
      answer: datasetReceipt,
      handle: ({ request, query }) => datasets.import(uploadStream(request), query),
    }),
    route({
      method: 'get',
      path: '/api/datasets/:id',
      summary: 'One dataset, without its cases',
      access: read,
      answer: dataset,
      handle: ({ params }) => datasets.get(params.id),
    }),
    route({
      method: 'patch',
      path: '/api/datasets/:id',
      summary: "Change a dataset's name or note",
      access: change,
      body: datasetEdit,
      answer: dataset,
      handle: ({ params, body }) => datasets.edit(params.id, body),
    }),
    route({
      method: 'delete',
      path: '/api/datasets/:id',
      summary: 'Delete a dataset and its cases; its experiments stay',
      access: change,
      answer: success,
      handle: ({ params }) => datasets.delete(params.id).then(() => SUCCESS),
    }),
    route({
      method: 'get',
      path: '/api/datasets/:id/cases',
      summary: "A dataset's cases in order, without their conversations",
      access: read,
      query: versionQuery,
      answer: z.array(caseSummary),
      handle: ({ params, query }) => datasets.cases(params.id, query.version),
    }),
    route({
      method: 'post',
      path: '/api/datasets/:id/cases',
      summary: 'Add cases to a dataset',
      access: change,
      body: newCases,
      answer: datasetReceipt,
      handle: ({ params, body }) => datasets.addCases(params.id, body),
    }),
    route({
      method: 'get',
      path: '/api/datasets/:id/case',
      summary: 'One case, with its conversation',
      access: read,
      query: caseQuery,
      answer: caseDetail,
      handle: ({ params, query }) => datasets.case(params.id, query.caseId),
    }),
    route({
      method: 'patch',
      path: '/api/datasets/:id/case',
      summary: 'Change a case',
      access: change,
      query: caseQuery,
      body: caseEdit,
      answer: caseDetail.extend({ warnings: z.array(z.string()) }),
      handle: ({ params, query, body }) => datasets.editCase(params.id, query.caseId, body),
    }),
    route({
      method: 'delete',
      path: '/api/datasets/:id/case',
      summary: 'Delete a case',
      access: change,
      query: caseQuery,
      answer: success,
      handle: ({ params, query }) => datasets.deleteCase(params.id, query.caseId).then(() => SUCCESS),
    }),
    route({
      method: 'get',
      path: '/api/datasets/:id/export',
      summary: 'A dataset as JSON lines, one case a line',
      access: read,
      query: versionQuery,
      answer: { contentTypes: [JSON_LINES] },
      async handle({ params, query, response }) {
        const lines = await datasets.export(params.id, query.version);
        response.attachment(fileName((await datasets.get(params.id)).name)).type(JSON_LINES);
        await pipeline(lines, response).catch((error: unknown) => {
          // A client that disconnects during the download is not a server error.
          if (codeOf(error) !== 'ERR_STREAM_PREMATURE_CLOSE') throw error;
        });
      },
    }),
    route({
      method: 'get',
      path: '/api/datasets/:id/experiments',
      summary: "The latest experiments on a dataset, oldest first, with each arm's commit and pass rate",
      access: read,
      query: z.object(paging(100)),
      answer: z.array(datasetResult),
      handle: async ({ params, query }) => experiments.onDataset((await datasets.get(params.id)).id, query),
    }),
    route({
      method: 'post',
      path: '/api/check-proposals',
      summary:
        "Checks for a new case, from its recording, an arm's answers or a corrected answer; nothing is stored",
      access: change,
      body: proposalInput,
      answer: checkProposals,
      handle: ({ body }) => datasets.propose(body),
    }),
    route({
      method: 'get',
      path: '/api/session-cases',
      summary: 'The cases that copy a session',
      access: read,
      query: z.object({ sessionId: id }),
      answer: z.array(sessionCase),
      handle: ({ query }) => datasets.casesOf(query.sessionId),
    }),
    route({
      method: 'get',
      path: '/api/session-sets',
      summary: 'Each dataset as the set of its sessions that still exist',
      access: read,
      answer: z.array(sessionSet),
      handle: () => datasets.sets.list(),
    }),
    route({
      method: 'post',
      path: '/api/session-sets',
      summary: 'Save sessions as a dataset, replacing the sessions of one with the same name',
      access: change,
      body: newSessionSet,
      answer: sessionSet,
      handle: ({ body }) => datasets.sets.save(body),
    }),
    route({
      method: 'delete',
      path: '/api/session-sets/:setId',
      summary: 'Delete a dataset, but not its sessions',
      access: change,
      answer: success,
      handle: ({ params }) => datasets.delete(params.setId).then(() => SUCCESS),
    }),
  ];
}
