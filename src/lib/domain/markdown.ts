import MarkdownIt, { type Token } from 'markdown-it';

// Images are disabled, because they would make the reader's browser fetch a URL that the author chose.
const markdown = new MarkdownIt({ html: false, breaks: true, linkify: true }).disable('image');
markdown.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
markdown.validateLink = (url) => /^(https?:\/\/|mailto:)/i.test(url);
markdown.renderer.rules.link_open = (tokens, index, options, _env, renderer) => {
  tokens[index]!.attrSet('target', '_blank');
  tokens[index]!.attrSet('rel', 'noopener noreferrer nofollow');
  return renderer.renderToken(tokens, index, options);
};

/** The tokens that `renderBlocks` would render: no HTML, no image, and no link but to the web or an email address. */
export const parseMarkdown = (text: string): Token[] => markdown.parse(text, {});

/**
 * Renders safe HTML for each top-level block. While text streams in, only the last block changes, so the
 * others keep their DOM.
 */
export function renderBlocks(text: string): string[] {
  const blocks: string[] = [];
  const env = {};
  let pending: Token[] = [];
  for (const token of markdown.parse(text, env)) {
    pending.push(token);
    if (token.level > 0 || token.nesting > 0) continue;
    blocks.push(markdown.renderer.render(pending, markdown.options, env).trimEnd());
    pending = [];
  }
  return blocks;
}
