import { z } from 'zod';
import { AppError } from '../../util/errors.js';
import { unavailable } from '../../util/failures.js';
import type { AcpConnection } from './connection.js';
import type { Launch } from './launch.js';
import { presetOf } from './presets.js';
import type { AcpAgentSetting } from './setting.js';

export const loginMethod = z.object({ id: z.string(), type: z.string().nullish() });
export type LoginMethod = z.infer<typeof loginMethod>;

/** The agent answered with ACP's "authentication required". */
export class LoginRequired extends AppError {
  constructor(message: string) {
    super('unavailable', message);
  }
}

interface Login {
  connection: AcpConnection;
  setting: AcpAgentSetting;
  launch: Launch;
}

/** With several methods on offer, only one that reads a key is safe to pick: another may open a browser. */
function obviousMethod({ setting, launch }: Login, ids: string[]): string | undefined {
  const byKey = presetOf(setting)?.keyLogin;
  if (byKey && launch.env[byKey.variable] && ids.includes(byKey.method)) return byKey.method;
  return ids.length === 1 ? ids[0] : undefined;
}

/** Opens a session with `open`. It logs in first if the setting names a method, and otherwise only if the agent asks. */
export async function withLogin<Opened>(
  login: Login,
  methods: LoginMethod[],
  open: () => Promise<Opened>,
): Promise<Opened> {
  const { connection, setting } = login;
  // A terminal method needs a person at a keyboard, and ACP forbids passing it to `authenticate`.
  const ids = methods.filter(({ type }) => type !== 'terminal').map(({ id }) => id);
  const advice = ids.length
    ? `Set "authMethod" in its settings to one of: ${ids.join(', ')}.`
    : 'Log in with its own command, or give it a key in "env".';
  const authenticate = (methodId: string) => connection.request('authenticate', { methodId }, z.unknown());

  if (setting.authMethod) {
    if (!ids.includes(setting.authMethod))
      throw unavailable(`${connection.name} has no login method "${setting.authMethod}". ${advice}`);
    await authenticate(setting.authMethod);
    return open();
  }
  try {
    return await open();
  } catch (error) {
    if (!(error instanceof LoginRequired)) throw error;
    const method = obviousMethod(login, ids);
    if (!method) throw unavailable(`${error.message.replace(/\.?$/, '.')} ${advice}`);
    await authenticate(method);
    return open();
  }
}
