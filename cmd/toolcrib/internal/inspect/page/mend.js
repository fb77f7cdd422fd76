// Mend: the figures, and what goes wrong, worst first.

import { startCurve } from "./curve.js";
import { byId, count, el, fill, number, percent, signed, toolName } from "./dom.js";
import { chooser } from "./list.js";
import { showProblem } from "./problem.js";
import { on, store } from "./store.js";

// Each kind turns an evaluation into problems, which have a request, the tool that it needs, and a line for the list.
const kinds = [
  {
    name: "Missed",
    whenEmpty: "Every case finds its tools among the first five.",
    problems: ({ misses }) => commonestFirst(misses, (miss) => miss.want.tool)
      .sort((a, b) => (b.rank || 1e6) - (a.rank || 1e6))
      .map(({ query, tags, want, rank, origin }) => ({ query, tags, tool: want.tool, origin, note: rank ? `rank ${rank}` : "not found" })),
  },
  {
    name: "Confused",
    whenEmpty: "No wrong tool outranks a right one.",
    problems: ({ confusions }) => confusions.map(({ want, got, cases, example }) => ({ query: example, tool: want, rival: got, note: count(cases, "case") })),
  },
  {
    name: "Not preloaded",
    whenEmpty: "Every case has its tools before the model searches.",
    problems: ({ preload_misses }) => commonestFirst(preload_misses, (miss) => miss.tool),
  },
];

// commonestFirst puts first the misses of the tools that have most, since one edit may mend them all.
function commonestFirst(misses, toolOf) {
  return [...Map.groupBy(misses, toolOf).values()].sort((a, b) => b.length - a.length).flat();
}

let kind = kinds[0];
let chosen;

const showList = chooser(byId("problem-list"), choose);

function choose(problem) {
  chosen = problem;
  showProblem(problem);
}

export function startMend() {
  startCurve();
  on("judgement", show);
  on("state", () => byId("figures").setAttribute("aria-busy", store.judging));
  return () => {
    show();
    if (chosen) showProblem(chosen);
  };
}

function show() {
  const { judgement } = store;
  byId("judged").hidden = !judgement;
  byId("mend-empty").hidden = Boolean(judgement);
  if (!judgement) {
    fill(byId("mend-empty"), whyEmpty());
  } else if (!byId("mend").hidden) {
    showFigures(judgement);
    showProblems(judgement.draft);
  }
}

function whyEmpty() {
  if (store.trouble) {
    return [el("h2", "The cases cannot be tried"), el("p.error", store.trouble), el("p", "Put that right, and the page will offer to reload the file.")];
  }
  if (store.state.cases > 0) return el("h2", `Trying ${count(store.state.cases, "case")}…`);
  return [
    el("h2", "There are no cases yet"),
    el("p", "A case is a request with the tools that serve it. With a few of them, this view lists what is missed, and shows what each edit wins and loses."),
    el("p", el("a", { href: "#try" }, "Try a request"), " and mark the right tool, or have a model write some with ", el("code", "toolcrib draft"), "."),
  ];
}

function showFigures({ draft, saved }) {
  const figure = (name, meaning, key, cases, lessIsBetter = false) => {
    const change = draft[key] - saved[key];
    return el("div.figure",
      el("h2", name),
      el("p.value", cases > 0 ? percent(draft[key]) : "–",
        Math.abs(change) > 1e-9 && el(change < 0 === lessIsBetter ? "span.good" : "span.bad", signed(100 * change, 1))),
      el("p.note", meaning));
  };
  const flattery = [
    draft.seen > 0 && `${count(draft.seen, "case")} among the tools’ examples`,
    draft.model_written > 0 && `${count(draft.model_written, "case")} written by a model`,
  ].filter(Boolean);
  byId("figures").setAttribute("aria-busy", store.judging);
  fill(byId("figures"),
    figure("Found", "of the right tools are in the first five", "recall", draft.cases),
    figure("Bound", "are given to the model by a search", "bound_recall", draft.cases),
    figure("Ready", `of ${count(draft.cases, "request")} have all their tools preloaded`, "preload_all", draft.cases),
    figure("Needless", draft.no_tool_cases > 0 ? `of ${number(draft.no_tool_cases)} that need no tool get one` : "Mark some requests that need no tool", "false_preload", draft.no_tool_cases, true),
    flattery.length > 0 && el("p.caution", `New requests will fare worse: these figures include ${flattery.join(", and ")}.`));
}

function showProblems(evaluation) {
  const lists = new Map(kinds.map((each) => [each, each.problems(evaluation).map(asItem)]));
  if (!chosen) kind = kinds.find((each) => lists.get(each).length > 0) ?? kind;
  fill(byId("problem-kinds"), kinds.map((each) => {
    const onclick = () => {
      kind = each;
      if (lists.get(kind).length > 0) choose(lists.get(kind)[0]);
      showProblems(evaluation);
    };
    return el("button", { "data-key": each.name, "aria-pressed": String(each === kind), onclick }, each.name, el("span.quiet", number(lists.get(each).length)));
  }));
  // A problem stays open once it is mended, so that one can see why.
  if (!chosen) choose(lists.get(kind)[0]);
  showList(lists.get(kind), chosen?.key, kind.whenEmpty);
}

function asItem(problem) {
  const { query, tool, rival, origin, turn, note } = problem;
  const content = () => [
    el("span.line", rival ? toolName(tool) : el("span.request", query), el("span.aside", note)),
    el("span.line.small", rival ? [el("span.quiet", "behind"), toolName(rival)] : toolName(tool)),
  ];
  return { ...problem, key: JSON.stringify([origin, turn, tool, rival]), content };
}
