// The form's style. It is in a module so that one file is all that an embedding page loads.

const STYLE = `
:host { display: block; }
.deniable {
  --page: #f6f7f6; --card: #fff; --text: #1b2422; --quiet: #56635f; --line: #dce2e0; --edge: #7f8c88;
  --accent: #0f6b63; --wash: #e3f2ef; --caution: #fdf3df; --problem: #a82a20;
  max-width: 40rem; margin: auto; padding: 1.25rem 1rem; background: var(--page); color: var(--text);
  color-scheme: light dark; font: 1rem/1.5 system-ui, sans-serif; overflow-wrap: anywhere; text-wrap: pretty;
}
@media (prefers-color-scheme: dark) {
  .deniable {
    --page: #111615; --card: #1a211f; --text: #e6ecea; --quiet: #a3b0ac; --line: #303b38; --edge: #6f7d79;
    --accent: #5fd0c1; --wash: #16332f; --caution: #33290f; --problem: #ff9d94;
  }
}
* { box-sizing: border-box; }
[hidden], p:empty, p:has(> span:only-child:empty:not(.bar)), .hint:empty, .asks:not(:has(fieldset:not([hidden]))) { display: none !important; }
:focus-visible, label:has(:focus-visible) { outline: 3px solid var(--accent); outline-offset: 2px; }
[tabindex]:focus, label :focus-visible { outline: 0; }
p, ul, dl { margin: .75rem 0; }
a { color: var(--accent); }
.top { display: flex; flex-wrap: wrap; gap: .5rem; align-items: center; justify-content: space-between; margin-bottom: 1rem; }
.title { margin: 0; font-size: clamp(1.375rem, 6vw, 1.75rem); line-height: 1.2; }
.heading { margin: 1.25rem 0 .5rem; font-size: 1.25rem; line-height: 1.3; }
.prose, legend { white-space: pre-line; }
.quiet { color: var(--quiet); font-size: .875rem; }
.card { margin: 1rem 0; padding: 1rem; border: 1px solid var(--line); border-radius: 14px; background: var(--card); }
.card > .heading { margin-top: 0; font-size: 1.0625rem; }
.card > :last-child { margin-bottom: 0; }
.promise { border-color: transparent; background: var(--wash); padding-bottom: .25rem; }
.support { background: none; margin-top: 2rem; }
.support p { margin: 0; }
.caution, .status { padding: .75rem 1rem; border-radius: 10px; background: var(--wash); }
.caution, .idle { background: var(--caution); }
.status { font-weight: 600; }
.idle { position: sticky; bottom: 1rem; padding: 1rem; border: 2px solid; border-radius: 10px; }
.bar { display: block; height: .5rem; margin-top: .375rem; border-radius: 1rem; background: var(--line); overflow: hidden; }
.promise .bar { background: var(--card); height: .625rem; }
.bar::before { content: ""; display: block; width: var(--share); height: 100%; background: var(--accent); }
.crowd { font-size: .9375rem; }
summary { padding: .625rem 0; color: var(--accent); font-weight: 600; cursor: pointer; }
.promise details { border-top: 1px solid color-mix(in srgb, var(--accent) 20%, transparent); }
details > ul, summary + p { margin-top: 0; }
ul { padding-inline-start: 1.25rem; font-size: .9375rem; }
li + li { margin-top: .5rem; }
.practice { display: flex; gap: 1rem; align-items: center; }
.practice p { margin: .5rem 0; }
.wheel { flex: none; position: relative; width: 5.5rem; height: 5.5rem; border: 2px solid var(--accent); border-radius: 50%; background: conic-gradient(var(--accent) var(--share), var(--card) 0); }
.needle { position: absolute; left: calc(50% - 4px); top: 8%; width: 8px; height: 46%; border: 2px solid var(--card); border-radius: 4px; background: var(--text); transform-origin: 50% 91%; }
@media (prefers-reduced-motion: no-preference) {
  .needle { transition: rotate .8s cubic-bezier(.2, .7, .2, 1); }
  .result strong { animation: wait .8s step-end; }
  @keyframes wait { from { opacity: 0; } }
}
fieldset { min-width: 0; margin: 0; padding: 0; border: 0; scroll-margin: 2rem; }
legend { padding: 0; font-size: 1.0625rem; font-weight: 600; line-height: 1.4; }
.grid fieldset { margin-top: 1rem; }
.grid legend { font-size: 1rem; font-weight: 400; }
.number { color: var(--quiet); font-weight: 400; }
.hint, .hint p, .problem { margin: .25rem 0 0; }
.problem { color: var(--problem); font-weight: 600; }
.asks:has([aria-invalid=true]) { border-color: var(--problem); }
.options { display: grid; gap: .5rem; margin-top: .75rem; }
.pair { grid-template-columns: 1fr 1fr; }
.list:has(> :nth-child(9)) { grid-template-columns: repeat(auto-fill, minmax(13rem, 1fr)); }
.points { grid-template-columns: repeat(auto-fit, minmax(2.5rem, 1fr)); gap: .25rem; }
.extra { display: flex; flex-wrap: wrap; margin-top: .5rem; font-size: .9375rem; }
.extra label { flex: auto; }
label { display: flex; gap: .625rem; align-items: center; min-height: 2.75rem; padding: .5rem .75rem; border: 1px solid var(--line); border-radius: 10px; cursor: pointer; }
label:hover { border-color: var(--edge); }
label:has(:checked) { border-color: var(--accent); background: var(--wash); }
label input { flex: none; width: 1.25rem; height: 1.25rem; margin: 0; accent-color: var(--accent); }
.points label { flex-direction: column; gap: .25rem; padding: .5rem 0; font-size: .9375rem; text-align: center; }
@media (min-width: 40rem) {
  .card { padding-inline: 1.5rem; }
  .scale:not(:has(> :nth-child(7))) { grid-auto-flow: column; grid-auto-columns: 1fr; gap: .25rem; }
  .scale:not(:has(> :nth-child(7))) label { flex-direction: column; gap: .25rem; padding-inline: .25rem; font-size: .875rem; text-align: center; }
}
button, .button, select, [type=text] { max-width: 100%; min-height: 2.75rem; padding: .5rem 1rem; border: 1px solid var(--edge); border-radius: 10px; background: var(--card); color: inherit; font: inherit; }
select { padding-inline: .5rem; font-size: .875rem; }
[type=text] { width: 10rem; margin-top: .75rem; }
button, .button { display: inline-block; cursor: pointer; text-decoration: none; }
.buttons { display: flex; flex-wrap: wrap; gap: .5rem; }
.primary { flex: auto; min-height: 3rem; padding-block: .75rem; border-color: transparent; background: var(--accent); color: var(--card); font-weight: 600; text-align: center; }
dl > div { padding: .625rem 0; border-top: 1px solid var(--line); }
dd { margin: 0; font-weight: 600; }
code, .code { font-family: ui-monospace, monospace; user-select: all; }
code { display: block; padding: .75rem; border-radius: 10px; background: var(--page); font-size: .8125rem; }
.foot { margin-top: 2rem; font-size: .875rem; }
.foot summary { color: var(--quiet); font-weight: 400; }
`;

/** @param {Document | ShadowRoot} root */
export function addStyle(root) {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLE);
  root.adoptedStyleSheets = [sheet];
}
