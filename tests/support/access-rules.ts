// Who may use each operation. This is written from the roles as documented, and never read from the server's tables.

// A "demoted" key was made by a member who is now a reader.
const ADMINS = ['admin', 'owner', "owner's login"];
const DELETERS = [...ADMINS, "admin's write key"];
const WRITERS = [...DELETERS, 'member', "member's write key"];
const READER_ACCOUNTS = ['reader', 'reader with a reviewer link'];
const BROWSERS = [
  ...WRITERS,
  ...READER_ACCOUNTS,
  "admin's read key",
  "reader's read key",
  'demoted write key',
];
const INGEST_KEYS = ["admin's ingest key", "member's ingest key"];
const ACCOUNTS = [...ADMINS, 'member', ...READER_ACCOUNTS];

const LINK_ROLES = ['driver', 'reviewer', 'viewer', 'blind', 'revealed blind'];
const guests = (of: string, roles = LINK_ROLES) => roles.map((role) => `${role} guest of ${of}`);
const GUESTS = [...guests('a run'), ...guests('an experiment')];

export const LOGGED_IN = [...GUESTS, ...INGEST_KEYS, 'demoted ingest key', ...BROWSERS];
const OUTSIDERS = [
  'stranger',
  'revoked guest',
  'removed guest',
  'removed member',
  "removed member's key",
  'ended login',
  'revoked key',
];
export const EVERYONE = [...OUTSIDERS, ...LOGGED_IN];

/** Whoever may open a Socket.IO connection. */
export const LISTENERS = [...GUESTS, ...BROWSERS];

/** Who may use an operation on anything, and who only on what their link leads to. */
export interface Rule {
  anywhere: string[];
  linked: string[];
}

const anywhere = (who: string[]): Rule => ({ anywhere: who, linked: [] });
const inExperiment = (who: string[], roles: string[]): Rule => ({
  anywhere: who,
  linked: guests('an experiment', roles),
});
const inRun = (who: string[], roles: string[]): Rule => ({
  anywhere: who,
  linked: [
    ...guests('a run', roles),
    ...guests('an experiment', roles),
    ...(roles.includes('reviewer') ? ['reader with a reviewer link'] : []),
  ],
});

const DRIVING = ['driver'];
const REVIEWING = [...DRIVING, 'reviewer'];
const VOTING = [...REVIEWING, 'blind', 'revealed blind'];
const WATCHING = [...REVIEWING, 'viewer', 'revealed blind'];

const RUN = '/api/comparison-run/:runId';
const EXPERIMENT = '/api/experiments/:id';
const under = (start: string, names: string) => names.split(' ').map((name) => start + name);
const table = (...rows: [Rule, (string | string[])[]][]) =>
  new Map(rows.flatMap(([rule, names]) => names.flat().map((name) => [name, rule] as const)));

export const ROUTES = table(
  [
    anywhere(EVERYONE),
    [
      'GET /healthz',
      'GET /readyz',
      'GET /api/login',
      'POST /api/recorded-tools/:secret',
      under('POST /api/', 'login logout invitation join signup signup/preview'),
      under('POST /api/', 'password-reset password-reset/preview oidc/start oidc/finish'),
    ],
  ],
  [anywhere(LOGGED_IN), [under('GET /api/', 'me me/access config openapi.json')]],
  [
    anywhere([...ACCOUNTS, ...GUESTS]),
    ['PATCH /api/me', under('GET /api/', 'inbox joined'), under('POST /api/', 'me/return-link inbox/read')],
  ],
  [
    anywhere(ACCOUNTS),
    [under('GET /api/', 'members keys'), under('POST /api/', 'keys me/password'), 'DELETE /api/keys/:id'],
  ],
  [
    anywhere(BROWSERS),
    [
      under(
        'GET /api/',
        'sessions session-facets overview comparison-session-ids session-sets telemetry-status',
      ),
      'POST /api/missing-sessions',
      'GET /metrics',
      under(
        'GET /api/',
        'intake export agents comparison-config comparison-config/:configId comparison-runs',
      ),
      under(
        'GET /api/',
        'session-analyses/:sessionId/similar similar-sessions analysis-jobs analysis-jobs/:id',
      ),
      under('GET /api/', 'datasets datasets/:id session-cases analysis-jobs/:id/groups'),
      under('GET /api/datasets/:id/', 'cases case export experiments'),
      under('GET /api/', 'experiments people demo scorers'),
      under(
        'GET /api/',
        'scores score-names score-overview label-queues label-queues/:id label-queues/:id/items',
      ),
      ['GET /mcp', 'POST /mcp'],
    ],
  ],
  [anywhere([...WRITERS, ...INGEST_KEYS]), [under('POST /api/', 'import scores scores/batch')]],
  [
    anywhere(WRITERS),
    [
      under('GET /api/', 'agent-config agent-refs available-models'),
      under('POST /api/', 'session-sets comparison-config comparison-preview run-comparison review-room'),
      under('POST /api/', 'analyze-all-sessions analysis-jobs/:id/cancel experiments'),
      under(`POST ${RUN}/`, 'update fork links'),
      under(`POST ${EXPERIMENT}/`, 'cancel retry judge links checks'),
      `GET ${RUN}/links`,
      `GET ${EXPERIMENT}/links`,
      under('POST /api/', 'datasets datasets/import datasets/:id/cases check-proposals'),
      under('PATCH /api/datasets/', ':id :id/case'),
      under('DELETE /api/datasets/', ':id :id/case'),
      under('DELETE /api/', 'session-sets/:setId links/:id guests/:id'),
      [
        'PUT /api/labels',
        'DELETE /api/scores/:id',
        'PATCH /api/label-queues/:id',
        'DELETE /api/label-queues/:id',
      ],
      ['POST /api/label-queues', 'POST /api/label-queues/:id/next', 'PUT /api/label-queues/:id/place'],
    ],
  ],
  [
    anywhere(DELETERS),
    [
      `DELETE ${RUN}`,
      `DELETE ${EXPERIMENT}`,
      under('DELETE /api/', 'session analysis-jobs/:id'),
      'GET /api/session-copies',
    ],
  ],
  [
    anywhere(ADMINS),
    [
      under('GET /api/', 'settings settings/providers/:id/models settings/oidc invites audit'),
      under(
        'POST /api/',
        'settings/test settings/agents/:id/test invites members/:id/reset-link backup reset-database',
      ),
      'POST /api/settings/redaction-preview',
      under('PATCH /api/', 'settings members/:id'),
      under('PUT /api/settings/', 'agents/:id providers/:id prices/:id oidc'),
      under('DELETE /api/settings/', 'agents/:id providers/:id prices/:id oidc'),
      under('DELETE /api/', 'members/:id invites/:id'),
    ],
  ],

  [inRun(BROWSERS, LINK_ROLES), [under(`GET ${RUN}/`, 'access votes')]],
  [inRun(WRITERS, VOTING), [`GET ${RUN}/ballot`, `POST ${RUN}/votes`]],
  [
    inRun(BROWSERS, WATCHING),
    [
      `GET ${RUN}`,
      `POST ${RUN}/visit`,
      under(`GET ${RUN}/`, 'comments people visit report tool-call requests image'),
      under('GET /api/', 'session session-conversation session-image session-analyses session-analysis'),
      under('GET /api/', 'session-first-message/:sessionId session-metrics/:sessionId'),
      under('GET /api/session-', 'head turns value outline matches'),
      under('GET /api/traces/:traceId/', 'preview value spans/:spanId/preview'),
      under('GET /api/', 'traces traces/:traceId traces/:traceId/outline traces/:traceId/spans/:spanId'),
      under('GET /api/comparison-analysis/', ':runId :runId/state :runId/exists'),
    ],
  ],
  [
    inRun(WRITERS, REVIEWING),
    [
      under(`POST ${RUN}/`, 'comments comments/:commentId/resolve comments/:commentId/reactions'),
      `PATCH ${RUN}/comments/:commentId`,
      `DELETE ${RUN}/comments/:commentId`,
    ],
  ],
  [
    inRun(WRITERS, DRIVING),
    [
      under(
        `POST ${RUN}/`,
        'start send auto retry cancel skip unskip edit add-turn restart drop answer reveal rounds',
      ),
      `PUT ${RUN}/ballot`,
      under('POST /api/', 'analyze-comparison/:runId analyze-session/:sessionId session-analysis'),
    ],
  ],

  [inExperiment(BROWSERS, LINK_ROLES), [under(`GET ${EXPERIMENT}/`, 'review votes report')]],
  [inExperiment(WRITERS, VOTING), [`GET ${EXPERIMENT}/queue`]],
  [inExperiment(BROWSERS, WATCHING), [`GET ${EXPERIMENT}`]],
  [
    inExperiment(WRITERS, DRIVING),
    [
      `PATCH ${EXPERIMENT}/review`,
      `POST ${EXPERIMENT}/reveal`,
      ['GET', 'POST', 'DELETE'].map((method) => `${method} ${EXPERIMENT}/assignments`),
    ],
  ],
);

const PRESENCE = ['room:join', 'room:leave', 'presence:update'];
const PRESENTING = under('presenter:', 'start stop view ask withdraw give decline');

/** By the field of the payload that names the room. */
export const EVENTS = {
  runId: table(
    [inRun(BROWSERS, WATCHING), PRESENCE],
    [inRun(WRITERS, REVIEWING), PRESENTING],
    [inRun(WRITERS, DRIVING), ['presenter:take']],
  ),
  experimentId: table(
    [inExperiment(BROWSERS, LINK_ROLES), PRESENCE],
    [inExperiment(WRITERS, REVIEWING), PRESENTING],
    [inExperiment(WRITERS, DRIVING), ['presenter:take']],
  ),
};

export const DOCUMENT_RULES: Record<string, { read: Rule; write: Rule }> = {
  run: { read: inRun(BROWSERS, WATCHING), write: anywhere([]) },
  notes: { read: inRun(BROWSERS, WATCHING), write: inRun(WRITERS, REVIEWING) },
  progress: { read: inExperiment(BROWSERS, LINK_ROLES), write: anywhere([]) },
  experimentNotes: { read: inExperiment(BROWSERS, WATCHING), write: inExperiment(WRITERS, REVIEWING) },
};
