import { failureOf } from '../../../src/lib/domain/tool-failures.js';
import type { ConversationTurn } from './conversation.js';

const MAX_GOODBYE_LENGTH = 500;

/** How simulated users end a conversation, as in `###STOP###`. */
const STOP_MARKER =
  /(?:###(?:STOP|END|TRANSFER|OUT-OF-SCOPE)###|<(?:STOP|END|DONE)>|\bTERMINATE|^\/(?:exit|quit))\W*$/;

const clauseOf = (...patterns: string[]) =>
  new RegExp(`^(?:(?:ok(?:ay)?|great|no|and|well|many) )*(?:${patterns.join('|')})$`, 'u');

/** A goodbye has at least one clause like these. */
const FAREWELL = clauseOf(
  '(?:thanks?|thank you|thx|ty|cheers|(?:i )?(?:really )?appreciate (?:it|that|your \\w+|the \\w+))(?: (?:so|very) much| a lot| again| anyway)*(?: (?:for|with) .*| bye)?',
  '(?:good ?)?bye(?: bye| for now)?|good night|see you(?: \\w+)?|take care|you too|have an? \\w+ (?:day|one|evening|night|weekend)',
  "(?:that|this)(?:'s|'ll be| is| was| will be| should be) (?:all|it|everything)(?: i need(?:ed)?)?(?: for (?:now|today))?(?: thanks| thank you)?|nothing else|i'm (?:all set|done)",
  "(?:muchas )?gracias|adiós|hasta luego|eso es todo|merci(?: beaucoup)?|au revoir|bonne journée|c'est tout",
  "(?:vielen )?danke?(?: schön| sehr)?|tschüss|auf wiedersehen|das war'?s|grazie(?: mille)?|arrivederci|(?:muito )?obrigad[oa]|tchau|bedankt",
  'спасибо|до свидания|[谢謝]{2}你?|再[见見]|ありがとう(?:ございま(?:す|した))?|さようなら|감사합니다|شكرا|धन्यवाद',
);

/** Its other clauses ask for nothing. "Yes" is not among them, since it agrees to something that is still to be done. */
const REMARK = clauseOf(
  'ok(?:ay)?|alright|all right|no|nope|great|perfect|good|fine|cool|awesome|excellent|wonderful|got it|understood|i (?:see|understand|will)|will do',
  "(?:that |this |it |everything |all )*(?:sounds|looks|is|'s) (?:good|great|fine|perfect|okay|clear)|that's (?:good|great|fine|okay)|that (?:helps|helped|works|makes sense)",
  "i(?:'ll| will) (?:\\w+ly )?(?:reach out|get back|think|consider|gather|try|check|call|contact|keep|let you know)\\b.*|if i need .*",
  'vale|perfecto|parfait|super|perfekt|alles klar|好的',
);

/** A request can hide at the end of a clause, as in "thanks for that but I still need a refund". */
const REQUEST =
  /[?？¿]|\b(?:but|please|also|now (?:i|can|cancel|book|change)|(?:can|could|would|will) you)\b/;

export function isGoodbye(message: string): boolean {
  if (STOP_MARKER.test(message.slice(-MAX_GOODBYE_LENGTH))) return true;
  if (message.length > MAX_GOODBYE_LENGTH) return false;
  const text = message.toLowerCase().replaceAll('’', "'");
  const clauses = text
    .split(/[^\p{L}\p{M}\p{N}' ]+/u)
    .map((clause) => clause.trim())
    .filter(Boolean);
  return (
    !REQUEST.test(text) &&
    clauses.some((clause) => FAREWELL.test(clause)) &&
    clauses.every((clause) => FAREWELL.test(clause) || REMARK.test(clause))
  );
}

/** Tools that pass the user to a person, or hang up. The agent does not speak after them. */
const LEAVING_TOOL =
  /^(?:(?:transfer|hand_?(?:off|over)|escalate)_?to_?(?:human|live|operator)|end_?(?:call|chat|conversation)|hang_?up)/i;

/** Whether a conversation's last turn needed no answer. */
export function closesConversation({ userInput, toolCalls }: ConversationTurn): boolean {
  const lastCall = toolCalls.at(-1);
  return lastCall ? LEAVING_TOOL.test(lastCall.name) && failureOf(lastCall) === null : isGoodbye(userInput);
}
