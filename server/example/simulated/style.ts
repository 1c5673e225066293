import type { Reply, Situation } from './situation.js';

const OTHER_LANGUAGE = '(This simulated model writes only English, Spanish, French and German.)';
const EMOJI = { glad: '😊', sorry: '😔', neutral: '🏕️' };

/** The same message always gets the same wording, so that a control reproduces its recording. */
const pick = (choices: string[], seed: string) => choices[seed.length % choices.length] ?? '';

function withoutMarkdown(text: string): string {
  return text
    .replace(/^\| --- .*\n/gm, '')
    .replace(/^\| (.*) \| (.*) \|$/gm, '$1: $2')
    .replace(/\*\*|`|^- /gm, '');
}

const likeAPirate = (text: string) => text.replace(/\b(y)our\b/gi, '$1er').replace(/\bis\b/g, 'be');

/** Words a reply at the length and in the tone that the prompt asks for. */
export function writeReply(now: Situation, { mood, news, details, background, question }: Reply): string {
  const { tone, length, apologise, emoji, markdown, language, opening, signOff } = now.instructions;
  const manners = now.say.manners[tone];
  const brief = length === 'brief';
  const isFarewell = !news && !question;

  const sympathy = mood && !brief && (mood === 'glad' || apologise) ? pick(manners[mood], now.said) : '';
  const headline = isFarewell ? manners.farewell : news;
  const lead = [opening, sympathy].filter(Boolean).join(' ');
  const start = [lead, headline].filter(Boolean).join(headline.startsWith('- ') ? '\n\n' : ' ');
  // The small model leaves out what the customer would have to ask for next.
  const middle =
    brief || now.small ? [] : [details, length === 'detailed' && (background ?? now.say.contactHours)];
  const end = question ?? (brief || isFarewell ? '' : pick(manners.closing, now.said));

  let text = [start, ...middle, end].filter(Boolean).join(brief || !news ? ' ' : '\n\n');
  if (tone === 'pirate') text = likeAPirate(text);
  if (emoji) text += ` ${EMOJI[mood ?? 'neutral']}`;
  text = [text, signOff, language === 'other' && OTHER_LANGUAGE].filter(Boolean).join('\n\n');
  return markdown ? text : withoutMarkdown(text);
}
