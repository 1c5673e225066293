import { unavailable } from '../../util/failures.js';
import { exporterVariables, inheritedVariables, type Environment } from '../process/environment.js';
import { nameOf, type ProgramSetting } from './setting.js';

const PLACEHOLDER = /\{(?:port|env:([^{}]+))\}/g;

/** Git sets these for a hook. In a checkout they would point `git` at the user's repository. */
const GIT_LOCATION = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX)$/;

/** Fills `{port}` and `{env:NAME}` in one pass, so that a value which looks like a placeholder stays text. */
export function fill(setting: ProgramSetting, text: string, port: number): string {
  return text.replace(PLACEHOLDER, (_match, variable?: string) => {
    const value = variable === undefined ? String(port) : process.env[variable];
    if (value !== undefined) return value;
    throw unavailable(
      `${nameOf(setting)} needs the variable ${variable}, which Lockstep was not started with.`,
    );
  });
}

/** The values that a setting takes from the server's environment by name. */
export const referencedValues = ({ args = [], env = {} }: ProgramSetting): string[] =>
  [...args, ...Object.values(env)]
    .flatMap((text) => [...text.matchAll(PLACEHOLDER)])
    .flatMap(([, variable]) => (variable && process.env[variable]) ?? []);

/** A program's variables before those of its setting and of the gateway. */
export function baseEnvironment(setting: ProgramSetting, cwd: string, otlpUrl: string | null): Environment {
  const endpoint = setting.telemetry === false ? null : otlpUrl;
  const inherited = Object.entries(inheritedVariables(setting.inheritEnv, endpoint !== null));
  return {
    ...Object.fromEntries(inherited.filter(([name]) => !GIT_LOCATION.test(name))),
    ...(endpoint !== null && exporterVariables(endpoint)),
    // Python holds back output that goes to a pipe, and loses it if the process is killed.
    PYTHONUNBUFFERED: '1',
    PWD: cwd,
  };
}
