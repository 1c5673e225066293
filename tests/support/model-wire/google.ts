import { stringifyJson } from '../../../src/lib/protocol/json.js';
import { halves, seen, textOf, type Answer, type Wire } from './wire.js';

function readContent({ role, parts }: any) {
  const results = parts.flatMap(({ functionResponse: result }: any) => {
    if (!result) return [];
    const value = result.response.content ?? result.response.output ?? result.response;
    return [
      seen('tool', { text: typeof value === 'string' ? value : stringifyJson(value), toolCallId: result.id }),
    ];
  });
  if (results.length === parts.length) return results;
  const images = parts.flatMap(({ inlineData, fileData }: any) =>
    inlineData ? `data:${inlineData.mimeType};base64,${inlineData.data}` : (fileData?.fileUri ?? []),
  );
  const toolCalls = parts.flatMap(({ functionCall: call }: any) =>
    call ? { id: call.id, name: call.name, input: call.args } : [],
  );
  return [
    ...results,
    seen(role === 'model' ? 'assistant' : 'user', { text: textOf(parts), images, toolCalls }),
  ];
}

const callsOf = ({ toolCalls }: Answer) =>
  toolCalls.map(({ name, input }) => ({ functionCall: { name, args: input }, thoughtSignature: 'signed' }));

function response(modelVersion: string, parts: object[], finished?: Answer) {
  const candidates = [{ index: 0, content: { role: 'model', parts }, finishReason: finished && 'STOP' }];
  const usageMetadata = finished && {
    promptTokenCount: finished.usage.input,
    cachedContentTokenCount: finished.usage.cached,
    candidatesTokenCount: finished.usage.output,
    totalTokenCount: finished.usage.input + finished.usage.output,
  };
  return { candidates, usageMetadata, modelVersion };
}

export const google: Wire = {
  read: (path, body) => ({
    model: /models\/(.+):/.exec(path)![1],
    stream: path.includes(':streamGenerateContent'),
    system: textOf(body.systemInstruction?.parts),
    tools: (body.tools ?? [])
      .flatMap((group: any) => group.functionDeclarations ?? [])
      .map((tool: any) => ({ ...tool, parameters: tool.parametersJsonSchema ?? tool.parameters })),
    schema: body.generationConfig?.responseJsonSchema ?? body.generationConfig?.responseSchema,
    messages: body.contents.flatMap(readContent),
  }),

  whole: (model, answer) => response(model, [{ text: answer.text }, ...callsOf(answer)], answer),

  events(model, answer) {
    const event = (parts: object[], finished?: Answer) =>
      `data: ${stringifyJson(response(model, parts, finished))}\r\n\r\n`;
    return {
      head: [
        ...halves(answer.reasoning).map((text) => event([{ text, thought: true }])),
        ...halves(answer.text).map((text) => event([{ text }])),
      ],
      tail: [event(answer.toolCalls.length ? callsOf(answer) : [{ text: '' }], answer)],
    };
  },
};
