import { isDeepStrictEqual } from 'node:util';
import type { ModelParameters } from '../../../src/lib/protocol/conversation.js';
import { stringifyJson } from '../../../src/lib/protocol/json.js';
import { Fault } from '../../common/errors.js';
import { callOptions, type ArmModel } from './call.js';
import { toPrompt, userMessage } from './prompt.js';

/** The request that these parameters would make, stopped before it leaves. Null if the SDK refuses them. */
async function draftRequest(arm: ArmModel, parameters: ModelParameters): Promise<string | null> {
  let draft: string | null = null;
  const sdk = await arm.connection.sdk((_url, body) => {
    draft = body;
    throw new Error('Only a draft.');
  });
  const options = callOptions({ ...arm, parameters }, toPrompt(null, [userMessage('Hello', [])]));
  await Promise.allSettled([sdk.language().doStream(options)]);
  return draft;
}

/** An SDK quietly drops a parameter that a model does not take, which would leave both arms the same. */
export async function assertParametersArrive(arm: ArmModel, recorded: ModelParameters): Promise<void> {
  for (const key of Object.keys(arm.parameters) as (keyof ModelParameters)[]) {
    const value = arm.parameters[key];
    if (isDeepStrictEqual(value, recorded[key])) continue;
    const changed = await draftRequest(arm, arm.parameters);
    const unchanged = await draftRequest(arm, { ...arm.parameters, [key]: recorded[key] });
    // If both are refused, another parameter is to blame.
    if (unchanged !== null && (changed === null || changed === unchanged)) {
      throw new Fault('invalid', `${arm.connection.name} does not take ${key} ${stringifyJson(value)}.`);
    }
  }
}
