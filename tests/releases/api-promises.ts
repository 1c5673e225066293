type Side = 'request' | 'response';

/**
 * An OpenAPI document as flat statements. A later version keeps a program working if it still makes every
 * one of `offers`, and makes no new one of `demands`.
 */
export function statementsOf(document: any) {
  const offers = new Set<string>();
  const demands = new Map<string, string>();

  function walk(schema: any, at: string, side: Side, within: string[] = []) {
    if (!schema) return;
    if (schema.$ref) {
      const name = schema.$ref.split('/').at(-1);
      if (!within.includes(name)) walk(document.components.schemas[name], at, side, [...within, name]);
      return;
    }
    for (const option of [schema.anyOf, schema.oneOf, schema.allOf].flat()) {
      const tag = Object.values<any>(option?.properties ?? {}).find((property) => 'const' in property);
      walk(option, tag ? `${at}(${tag.const})` : at, side, within);
    }
    for (const type of [schema.type ?? []].flat()) offers.add(`${at}: ${type}`);
    for (const value of schema.enum ?? []) offers.add(`${at} = ${value}`);
    for (const [key, property] of Object.entries(schema.properties ?? {})) {
      offers.add(`${at}.${key}`);
      walk(property, `${at}.${key}`, side, within);
    }
    for (const key of schema.required ?? []) {
      if (side === 'response') offers.add(`${at}.${key} is always there`);
      else demands.set(`${at}.${key} is needed`, `${at}: object`);
    }
    walk(schema.items, `${at}[]`, side, within);
    walk(schema.additionalProperties, `${at}.*`, side, within);
  }

  for (const [path, methods] of Object.entries<any>(document.paths)) {
    for (const [method, operation] of Object.entries<any>(methods)) {
      const route = `${method.toUpperCase()} ${path}`;
      offers.add(route);
      for (const { name, required, schema, in: place } of operation.parameters ?? []) {
        walk(schema, `${route} ${place} ${name}`, 'request');
        if (required) demands.set(`${route} ${place} ${name} is needed`, route);
      }
      const bodies: [string, Side, any][] = [
        ['body', 'request', operation.requestBody],
        ...Object.entries(operation.responses).map(([status, it]): any => [status, 'response', it]),
      ];
      for (const [name, side, body] of bodies) {
        for (const [type, { schema }] of Object.entries<any>(body?.content ?? {})) {
          offers.add(`${route} ${name} as ${type}`);
          walk(schema, `${route} ${name}`, side);
        }
      }
    }
  }
  return { offers, demands };
}

/** What a program written against `released` could trip over in `current`. */
export function breaksBetween(released: object, current: object): string[] {
  const [before, now] = [statementsOf(released), statementsOf(current)];
  const gone = [...before.offers].filter((statement) => !now.offers.has(statement));
  // A demand inside something new cannot trouble an older program.
  const added = [...now.demands].filter(
    ([demand, on]) => !before.demands.has(demand) && before.offers.has(on),
  );
  return [...gone.map((it) => `no longer: ${it}`), ...added.map(([it]) => `new: ${it}`)];
}
