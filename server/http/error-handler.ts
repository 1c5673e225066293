import type { ErrorRequestHandler } from 'express';
import { describeError } from '../util/error-status.js';
import { InvalidInput } from '../util/validate.js';

export const errorHandler: ErrorRequestHandler = (error, _request, response, _next) => {
  const { status, message } = describeError(error);
  const issues = error instanceof InvalidInput ? error.issues : undefined;
  if (response.headersSent) response.destroy();
  else response.status(status).type('json').json({ error: message, issues });
};
