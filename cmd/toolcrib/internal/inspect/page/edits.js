// The unsaved edits, under every view: what they win and lose, and the choice to save or discard them.

import { arrowKeys, byId, el, fill, number, toolName } from "./dom.js";
import { listNames } from "./editor.js";
import { change, on, store, toast } from "./store.js";
import { tryRequest } from "./try.js";

const shownCases = 200;

// The measures that a case can win or lose on, the weightiest first.
const measures = [
  { key: "recall", name: "Found", won: "now found", lost: "no longer found" },
  { key: "rank", name: "Rank", won: "moves up", lost: "moves down" },
  { key: "preload", name: "Preload", won: "preload is now right", lost: "preload is now wrong" },
];

export function startEdits() {
  on("state", show);
  on("judgement", showVerdict);
  arrowKeys(byId("verdict"), ".cases button");
  byId("save").addEventListener("click", save);
  byId("discard").addEventListener("click", () => discard(store.state.edits));
  addEventListener("keydown", (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    save(); // Even if no edit is shown, one may be on its way.
  });
}

async function save() {
  if (!(await change("save"))) return;
  toast(`Saved to ${store.state.tuning_file}.`);
  returnFocus();
}

const discard = (edits) => change("discard", { ids: edits.map(({ id }) => id) }).then(returnFocus);

// returnFocus gives the keyboard a place in the view, if the button that had it is gone.
function returnFocus() {
  if (document.activeElement !== document.body && document.activeElement.checkVisibility()) return;
  document.querySelector('section:not([hidden]) :is(#request, #problem-list [tabindex="0"], #filter)')?.focus();
}

function show() {
  const { edits, tuning_file } = store.state;
  byId("edits").hidden = edits.length === 0;
  byId("save").textContent = `Save to ${tuning_file.split(/[\\/]/).at(-1)}`;
  fill(byId("edit-list"), edits.toReversed().map((edit) => {
    const value = edit.texts?.join(", ") ?? edit.threshold.toFixed(2);
    return el("li",
      el("span.quiet", listNames[edit.list]), el("b.request", { title: value }, value),
      edit.list !== "preload" && [el("span.quiet", "for"), toolName(edit.key)],
      el("button.plain", { "aria-label": `Discard the ${listNames[edit.list]} ${value}`, onclick: () => discard([edit]) }, "×"));
  }));
  showVerdict();
}

function showVerdict() {
  const { judgement, judging, trouble, state } = store;
  byId("verdict").setAttribute("aria-busy", judging);
  if (state.edits.length === 0 || !judgement || judging) {
    // An earlier verdict stays, dimmed, until the next one is in.
    if (state.edits.length === 0 || !judging || !byId("verdict").hasChildNodes()) {
      fill(byId("verdict"), state.edits.length > 0 && el("p.note", judging ? "Judging…" : trouble || "There are no cases to judge these on. Mark some in Try."));
    }
    return;
  }
  const [won, lost] = [changedCases(judgement, "won"), changedCases(judgement, "lost")];
  fill(byId("verdict"),
    el("div.tallies", measures.map(({ key, name }) => tally(name, judgement[key])), won.length + lost.length > 3 && expander()),
    el("div.cases", lost, won, won.length + lost.length === 0 && el("p.note", "No case fares better or worse.")));
}

// expander returns a button that gives the lists more room, or takes it back.
function expander() {
  const label = () => (byId("edits").classList.contains("tall") ? "Show less" : "Show more");
  const onclick = (event) => {
    byId("edits").classList.toggle("tall");
    event.target.textContent = label();
  };
  return el("button.link", { "data-key": "expander", onclick }, label());
}

function tally(name, { won, lost, within_noise }) {
  const side = (cases, tone, word) => el(cases.length > 0 ? `b.${tone}` : "span.quiet", `${number(cases.length)} ${word}`);
  return el("p", el("span", name), side(won, "good", "won"), side(lost, "bad", "lost"),
    !within_noise && el("span.quiet", { title: "A sign test puts the chance of this below 5%." }, "beyond noise"));
}

// changedCases lists each case that was won, or each that was lost, under its weightiest measure.
function changedCases(judgement, side) {
  const all = measures.flatMap((measure) => judgement[measure.key][side].map((c) => ({ ...c, how: measure[side] })));
  const cases = [...Map.groupBy(all, (c) => c.origin).values()].map(([first]) => first);
  const tone = side === "won" ? "good" : "bad";
  const rows = cases.slice(0, shownCases).map(({ query, origin, how }) =>
    el("button.plain", { title: origin, tabindex: -1, onclick: () => tryRequest(query ?? "") }, el(`span.${tone}`, how), el("span.request", query)));
  if (cases.length > shownCases) rows.push(el("p.note", `and ${number(cases.length - shownCases)} more ${side}`));
  rows[0]?.removeAttribute("tabindex");
  return rows;
}
