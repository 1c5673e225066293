import { z } from 'zod';
import { linkInput, newLink, sharing, type Actor } from '../../../src/lib/protocol/access.js';
import { id, success, SUCCESS } from '../../../src/lib/protocol/common.js';
import { DECISION } from '../../../src/lib/protocol/documents.js';
import {
  assigned,
  assignmentInput,
  assignments,
  experimentReview,
  experimentVotes,
  reviewQueue,
  reviewSettings,
  type ExperimentReview,
} from '../../../src/lib/protocol/experiment-review.js';
import type { Access } from '../../access/index.js';
import type { Experiments } from '../../experiments/index.js';
import { REPORT_FORMATS } from '../../experiments/report.js';
import type { ExperimentReviews } from '../../experiments/review/index.js';
import type { NoteStore } from '../../store/note-store.js';
import { found } from '../../util/errors.js';
import { route } from '../route.js';

export interface ExperimentReviewRouteDeps {
  access: Access;
  experiments: Experiments;
  experimentReviews: ExperimentReviews;
  experimentNotes: NoteStore;
  experimentDocumentNames(experimentId: string): { room: string; notesRoom: string };
}

export function experimentReviewRoutes(deps: ExperimentReviewRouteDeps) {
  const { experiments, experimentReviews: reviews, experimentNotes } = deps;
  const { accessControl, authenticator, creators, links } = deps.access;

  async function reviewFor(actor: Actor, experimentId: string): Promise<ExperimentReview> {
    const { name } = await experiments.record(experimentId);
    const permissions = await accessControl.permissionsOn(actor);
    const access = found(permissions.inExperiment(experimentId), `experiment "${experimentId}"`);
    return {
      ...access,
      name: access.permissions.includes('watch') ? name : null,
      ...(await reviews.settings(experimentId)),
      ...deps.experimentDocumentNames(experimentId),
    };
  }

  return [
    route({
      method: 'post',
      path: '/api/experiments/:id/links',
      summary: 'Make a link to an experiment and all its runs',
      access: { may: 'share' },
      body: linkInput,
      answer: newLink,
      async handle({ params, body, request, actor }) {
        await experiments.record(params.id);
        const link = await links.createForExperiment(params.id, body, actor);
        return { ...link, url: `${authenticator.originForGuests(request)}/join#${link.token}` };
      },
    }),
    route({
      method: 'get',
      path: '/api/experiments/:id/links',
      summary: "An experiment's links, and who joined through each",
      access: { may: 'share' },
      answer: sharing,
      async handle({ params, request }) {
        await experiments.record(params.id);
        return { links: await links.list(params.id), loopbackOnly: authenticator.isLoopbackOnly(request) };
      },
    }),
    route({
      method: 'get',
      path: '/api/experiments/:id/review',
      summary: "What the person asking may do in an experiment, its review's settings and its live documents",
      access: { may: 'open', on: 'experiment' },
      answer: experimentReview,
      handle: ({ params, actor }) => reviewFor(actor, params.id),
    }),
    route({
      method: 'patch',
      path: '/api/experiments/:id/review',
      summary: 'Choose how many votes each turn needs, and whether ballots show tool calls',
      access: { may: 'drive', on: 'experiment' },
      body: reviewSettings.partial(),
      answer: experimentReview,
      handle: ({ params, body, actor }) =>
        reviews.configure(params.id, body).then(() => reviewFor(actor, params.id)),
    }),
    route({
      method: 'get',
      path: '/api/experiments/:id/queue',
      summary: 'The turns on which the arms differ, as dealt to the person asking',
      access: { may: 'vote', on: 'experiment' },
      answer: reviewQueue,
      handle: async ({ params, actor }) => ({ items: await reviews.queue(params.id, actor) }),
    }),
    route({
      method: 'get',
      path: '/api/experiments/:id/assignments',
      summary: 'Who may vote, and who has voted on or is assigned each turn',
      access: { may: 'drive', on: 'experiment' },
      answer: assignments,
      handle: ({ params }) => reviews.assignments(params.id),
    }),
    route({
      method: 'post',
      path: '/api/experiments/:id/assignments',
      summary: 'Assign some turns to people, or spread all the votes still needed evenly over them',
      access: { may: 'drive', on: 'experiment' },
      body: assignmentInput,
      answer: assigned,
      handle: ({ params, body, actor }) => reviews.assign(params.id, body, actor),
    }),
    route({
      method: 'delete',
      path: '/api/experiments/:id/assignments',
      summary: "Take back one person's assigned turns, or everyone's",
      access: { may: 'drive', on: 'experiment' },
      query: z.object({ personId: id.optional() }),
      answer: success,
      handle: ({ params, query, actor }) =>
        reviews.unassign(params.id, query.personId, actor).then(() => SUCCESS),
    }),
    route({
      method: 'get',
      path: '/api/experiments/:id/votes',
      summary: "The turnout; after the reveal, people's verdict beside those of the checks and the judge",
      access: { may: 'open', on: 'experiment' },
      answer: experimentVotes,
      handle: ({ params }) => reviews.votes(params.id),
    }),
    route({
      method: 'post',
      path: '/api/experiments/:id/reveal',
      summary: 'Close voting in all of its runs, and show the votes',
      access: { may: 'drive', on: 'experiment' },
      answer: experimentVotes,
      handle: ({ params, actor }) => reviews.reveal(params.id, actor),
    }),
    route({
      method: 'post',
      path: '/api/experiments/:id/judge',
      summary: 'Ask the judge about the completed runs of an experiment that it did not decide',
      access: { may: 'analyze' },
      answer: success.extend({ runs: z.number() }),
      handle: async ({ params }) => ({ ...SUCCESS, runs: await reviews.askJudge(params.id) }),
    }),
    route({
      method: 'get',
      path: '/api/experiments/:id/report',
      summary: 'The results and the review as one file. A blind reviewer gets only the turnout',
      access: { may: 'open', on: 'experiment' },
      query: z.object({ format: z.enum([...REPORT_FORMATS, 'html']).default('md') }),
      answer: { contentTypes: ['text/markdown', 'text/html', 'application/json', 'application/xml'] },
      async handle({ params, query: { format }, actor, request, response }) {
        const { writeReport } = await import('../../experiments/review/report.js');
        const maySee = (await accessControl.permissionsOn(actor)).allowsInExperiment('watch', params.id);
        const sighted = maySee && {
          experiment: await creators.name(await experiments.get(params.id)),
          decision: (await experimentNotes.texts(params.id))[DECISION] ?? '',
        };
        const sources = {
          sighted: sighted || null,
          votes: await reviews.votes(params.id),
          progress: await reviews.progress(params.id),
          origin: authenticator.originForGuests(request),
        };
        const report = writeReport(sources, format);
        response.attachment(`experiment.${format === 'junit' ? 'xml' : format}`).send(report);
      },
    }),
  ];
}
