// One problem of Mend, taken apart: where the right tool stands, what is ahead of it, and what would lift it.

import { latest } from "./api.js";
import { byId, el, fill, toolName } from "./dom.js";
import { editor, listNames } from "./editor.js";
import { boundBadge, preloadedBadge, scoreBars } from "./score.js";
import { change, on, store } from "./store.js";
import { tryRequest } from "./try.js";

const shownAhead = 2;
const shownWords = 12;
const standing = el("div");
const lifts = el("div.lifts");

// The two answers come apart, since looking for lifts indexes the catalog several times.
let problem, trial, want;

const failed = (error) => fill(lifts, el("p.error", error.message));
const askTrial = latest("try", (answer) => { trial = answer; showStanding(); }, failed);
const askWant = latest("want", (answer) => { want = answer; showStanding(); showLifts(); }, failed);

// After an edit, the lifts wait for the judgement, which is wanted sooner.
on("judgement", () => problem && !byId("mend").hidden && ask());

export function showProblem(next) {
  if (!next) {
    fill(byId("problem"), el("p.nothing", el("b", "Nothing to mend."), " Add harder cases in Try, in words that the descriptions do not use."));
    return;
  }
  if (next !== problem) {
    problem = next;
    fill(standing);
    fill(byId("problem"),
      el("div.heading", el("h3.request", next.query), el("button.link", { onclick: () => tryRequest(next.query) }, "Open in Try")),
      next.tags && el("p.caution", `This case was missed with the tags ${next.tags.join(", ")}, which can narrow a search. Below, it is tried without them.`),
      el("div.halves", standing, el("div", el("h2", "What would lift it"), lifts, editor(next.tool))));
  }
  ask();
}

function ask() {
  trial = want = null;
  fill(lifts, el("p.note", "Looking…"));
  askTrial({ query: problem.query });
  askWant({ query: problem.query, tool: problem.tool });
}

function showStanding() {
  if (!trial) return;
  const ranked = [...trial.search.matches, ...trial.further];
  const place = ranked.findIndex(({ tool }) => tool === problem.tool);
  const own = want ?? ranked[place] ?? { tool: problem.tool };
  const ahead = (place < 0 ? ranked : ranked.slice(0, place)).slice(0, shownAhead);
  const bar = scoreBars([own, ...ahead]);
  const isPreloaded = (match) => match.preloaded ?? trial.preload.matches.some(({ tool, bound }) => bound && tool === match.tool);
  const row = (match, rank, ...more) => el("div.match",
    el("span.place", rank || "–"),
    el("div",
      el("p.title", toolName(match.tool), match.bound && boundBadge(), isPreloaded(match) && preloadedBadge()),
      el("p.description", store.tools.get(match.tool).description || "No description"),
      bar(match), more));
  fill(standing,
    el("h2", "It needs", problem.origin && el("span.aside", problem.origin)),
    row(own, want ? want.rank : place + 1,
      want?.unmatched.length > 0 && el("p.note", "It lacks ", want.unmatched.slice(0, shownWords).map(wordButton)),
      want && !want.preloaded && el("p.note", `Not preloaded: ${want.not_preloaded}.`)),
    ahead.length > 0 && [el("h2", "Ranked ahead of it"), ahead.map((match, i) => row(match, i + 1))],
    ranked.length === 0 && el("h2", "No tool matches this request"));
}

// wordButton puts a word into the form, for those who would choose their own.
function wordButton(word) {
  const onclick = () => {
    const { texts } = byId("problem").querySelector("form").elements;
    texts.value += (texts.value && ", ") + word;
    texts.focus();
  };
  return el("button.chip", { title: "Put this word in the form", onclick }, word);
}

function showLifts() {
  const lift = ({ list, texts, rank, bound, preloaded }) => {
    const then = [rank > 0 && `rank ${rank}`, preloaded ? "preloaded" : bound && "bound"].filter(Boolean).join(", ");
    const onclick = async () => {
      if (await change("add", { list, key: problem.tool, texts })) byId("save").focus();
    };
    return el("button.lift", { title: texts.join(", "), onclick }, el("span.quiet", `+ ${listNames[list]}`), el("span.request", texts.join(", ")), el("span.good", then));
  };
  fill(lifts, want.lifts.map(lift), want.lifts.length === 0 && (want.bound && want.preloaded
    ? el("p.good", `It is now at rank ${want.rank}, bound and preloaded.`)
    : el("p.note", "No tag, alias or example from this request lifts it further. If it goes with another tool, add a need to that one.")));
}
