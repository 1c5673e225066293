// A report must work without the server, so it defines its own colours and uses the system's font.
export const STYLES = `
:root {
  color-scheme: light dark;
  --page: #fafafb; --card: #fff; --shade: #f0f0f3; --border: #e0e0e6; --text: #18191f; --muted: #5d616e;
  --blue: #1a5fd0; --orange: #ad4a06; --amber: #855a00;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    --page: #0e0f12; --card: #15161a; --shade: #23252b; --border: #2d2f37; --text: #ececf1; --muted: #a5a8b5;
    --blue: #74adff; --orange: #ffa25c; --amber: #eec254;
  }
}
.control { --tone: var(--blue); }
.variant { --tone: var(--orange); }
.variant2 { --tone: light-dark(#7b3fbf, #c9a2ff); }
.variant3 { --tone: light-dark(#0a7068, #4fd6c8); }
.variant4 { --tone: light-dark(#b0277a, #f78cc8); }
.variant5 { --tone: light-dark(#4a6f0c, #a9d45f); }
.variant6 { --tone: light-dark(#7d5c00, #e3c15a); }
.variant7 { --tone: light-dark(#0b6a8f, #6ccdf2); }
.variant8 { --tone: light-dark(#8c3f46, #e8a3a8); }
.warning { --tone: var(--amber); }
.original, .neutral, .tie { --tone: var(--muted); }

* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--text); font: 14px/1.55 Inter, system-ui, sans-serif; }
main { max-width: 1120px; margin: auto; padding: 48px clamp(14px, 4vw, 32px) 96px; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 26px; line-height: 1.25; letter-spacing: -0.02em; }
h2 { margin: 40px 0 12px; padding-bottom: 6px; border-bottom: 1px solid var(--border); font-size: 18px; }
h3 { margin: 32px 0 8px; font-size: 15px; }
h2 + h3 { margin-top: 16px; }
p, ul, ol { margin: 8px 0; }
ul, ol { padding-left: 20px; }
main > ul { padding: 0; list-style: none; }
main > ul li { margin: 4px 0; }
a { color: var(--blue); }
small, summary { color: var(--muted); font-size: 12.5px; }
summary { padding: 3px 0; cursor: pointer; }
details { margin: 8px 0; }
.text, .quote { white-space: pre-wrap; }
h2 + .text { max-width: 80ch; font-size: 16px; }
.quote { padding: 10px 14px; border-radius: 8px; background: var(--shade); }
.box .quote { padding: 0 10px; border-left: 3px solid var(--amber); border-radius: 0; background: none; color: var(--muted); }
.tag {
  padding: 2px 7px; border-radius: 5px; background: color-mix(in srgb, var(--tone) 9%, var(--card));
  color: var(--tone); font-size: 12px; font-weight: 600;
}

.box { min-width: 0; margin: 10px 0; padding: 6px 14px; border: 1px solid var(--border); border-radius: 8px; background: var(--card); }
.box.warning { margin-top: 20px; border-color: color-mix(in srgb, var(--tone) 35%, var(--card)); background: color-mix(in srgb, var(--tone) 6%, var(--card)); }
.box.neutral { max-width: 760px; }
.box.neutral p + .text { margin-top: -4px; }
.columns { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(260px, 100%), 1fr)); gap: 10px; margin: 6px 0 12px; }
.columns .box { margin: 0; border-top: 2px solid var(--tone); }
.bar { display: flex; gap: 2px; height: 12px; margin: 12px 0; overflow: hidden; border-radius: 4px; print-color-adjust: exact; }
.bar span { background: var(--tone); }
.bar .tie { opacity: 0.35; }

table { width: 100%; margin: 8px 0; border-collapse: collapse; }
th, td { padding: 7px 10px; text-align: left; vertical-align: top; }
th { color: var(--muted); font-size: 12.5px; font-weight: 500; }
td { border-top: 1px solid var(--border); }
tr > :first-child { padding-left: 0; }
tr > :last-child { padding-right: 0; }
.numbers { overflow-wrap: break-word; font-variant-numeric: tabular-nums; }
.numbers tr > :not(:first-child) { text-align: right; }
.words { table-layout: fixed; }
.words th:first-child { width: 7.5em; }

.answer :is(h1, h2, h3, h4, h5, h6) { margin: 12px 0 4px; padding: 0; border: 0; font-size: 14px; letter-spacing: 0; }
.answer blockquote { margin: 8px 0; padding-left: 10px; border-left: 3px solid var(--border); }
code { padding: 1px 4px; border-radius: 4px; background: var(--shade); font: 12.5px ui-monospace, Menlo, Consolas, monospace; }
pre { padding: 8px 10px; border-radius: 6px; background: var(--shade); white-space: pre-wrap; }
pre code { padding: 0; }

@media (max-width: 520px) { th, td { padding-inline: 3px; font-size: 12px; } .numbers .tag { padding-inline: 3px; } }
@media print { body { background: none; } main { padding: 0; } h2, h3 { break-after: avoid; } .box, tr { break-inside: avoid; } }
`;
