import { ballot, ballotOptions, ownVote, voteInput, votes } from '../../../src/lib/protocol/review.js';
import type { Review } from '../../review/index.js';
import { route } from '../route.js';

export function voteRoutes({ voting, assertRun }: Review) {
  return [
    route({
      method: 'get',
      path: '/api/comparison-run/:runId/ballot',
      summary: 'The finished answers, with their sides shuffled for the person asking',
      access: { may: 'vote', on: 'run' },
      answer: ballot,
      handle: ({ params, actor }) => voting.ballot(params.runId, actor),
    }),
    route({
      method: 'put',
      path: '/api/comparison-run/:runId/ballot',
      summary: 'Choose whether the ballot includes tool calls',
      access: { may: 'drive', on: 'run' },
      body: ballotOptions,
      answer: ballotOptions,
      async handle({ params: { runId }, body }) {
        await assertRun(runId);
        return voting.setOptions({ runId }, body);
      },
    }),
    route({
      method: 'post',
      path: '/api/comparison-run/:runId/votes',
      summary: 'Vote on a turn, or change that vote',
      access: { may: 'vote', on: 'run' },
      body: voteInput,
      answer: ownVote,
      handle: ({ params, actor, body }) => voting.cast(params.runId, actor, body),
    }),
    route({
      method: 'get',
      path: '/api/comparison-run/:runId/votes',
      summary: "One's own votes and the turnout; after the reveal, everyone's votes and the tally",
      access: { may: 'open', on: 'run' },
      answer: votes,
      handle: ({ params, actor }) => voting.votes(params.runId, actor),
    }),
    route({
      method: 'post',
      path: '/api/comparison-run/:runId/reveal',
      summary: 'Close voting and show the votes',
      access: { may: 'drive', on: 'run' },
      answer: votes,
      handle: ({ params, actor }) => voting.reveal(params.runId, actor),
    }),
    route({
      method: 'post',
      path: '/api/comparison-run/:runId/rounds',
      summary: 'Start a new round of voting after the reveal, and keep the earlier votes',
      access: { may: 'drive', on: 'run' },
      answer: votes,
      handle: ({ params, actor }) => voting.startRound(params.runId, actor),
    }),
  ];
}
