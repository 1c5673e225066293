import { asList, asObject, type MaybeJson } from './values.js';

/** A wrapper around a Python function records its arguments as `{args, kwargs}`. */
export function readArguments(raw: MaybeJson): MaybeJson {
  const call = asObject(raw);
  if (!('args' in call || 'kwargs' in call)) return raw;
  const args = asList(call.args);
  const kwargs = asObject(call.kwargs);
  if (args.length === 0) return kwargs;
  return args.length === 1 && Object.keys(kwargs).length === 0 ? args[0] : call;
}
