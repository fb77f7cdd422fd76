// Try: what one request gets, as it is typed.

import { latest } from "./api.js";
import { arrowKeys, byId, count, el, fill, meter, number, percent, sentence, toolName } from "./dom.js";
import { boundBadge, preloadedBadge, scoreBars } from "./score.js";
import { change, changeFrom, on, store } from "./store.js";

const request = byId("request");

// shown is the trial on the screen. The box may already hold more.
let shown;

const ask = latest("try",
  showTrial,
  (error) => showInstead(el("h2", "That search failed"), el("p.error", error.message)));

export function startTry() {
  request.addEventListener("input", update);
  request.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    document.querySelector(".mark:enabled")?.focus();
  });
  on("change", update);
  on("judgement", () => request.value.trim() || showWelcome());
  arrowKeys(byId("try"), "#request, .mark:enabled");
  byId("no-tool").addEventListener("click", () => mark({ noTool: true }));
  byId("other-tool").addEventListener("submit", (event) => {
    event.preventDefault();
    const box = event.target.tool;
    if (box.value.trim()) changeFrom(box, "mark", { query: request.value, right: box.value.trim() });
  });
  return () => request.focus();
}

// tryRequest shows a request in this view.
export function tryRequest(query) {
  request.value = query;
  location.hash = "try";
  request.focus();
  update();
}

function update() {
  const query = request.value.trim();
  ask(query && { query });
  if (!query) showWelcome();
}

function showInstead(...content) {
  byId("trial").hidden = true;
  byId("try-empty").hidden = false;
  fill(byId("try-empty"), content);
}

function showWelcome() {
  const missed = [...new Set(store.judgement?.draft.misses.map((miss) => miss.query))].filter((query) => query.length < 80).slice(0, 3);
  const key = (name, what) => el("span", el("kbd", name), what);
  showInstead(
    el("h2", `See which of your ${count(store.tools.size, "tool")} a request finds, and why`),
    el("p", "Mark the right tool, and the request is kept as a case in ", el("code", store.state.cases_file), ". Each edit in Mend is then judged on your cases."),
    missed.length > 0 && el("div.suggestions",
      el("p", "Or start with one that is missed:"),
      missed.map((query) => el("button", { "data-key": query, onclick: () => tryRequest(query) }, query))),
    el("p.keys", key("/", "search"), key("↑ ↓", "move"), key("Enter", "mark"), key("Esc", "leave a box"), key("1 2 3", "views")));
}

const marked = () => shown.case?.tools ?? [];
const isFixed = () => Boolean(shown.case) && !shown.changeable;

// mark changes the case of the request in the box. An empty label takes the case back.
const mark = (label) => change("mark", { query: request.value, ...label });

function showTrial(trial) {
  shown = trial;
  byId("try-empty").hidden = true;
  byId("trial").hidden = false;
  showMatches(trial);
  showCosts(trial);
  showLabel(trial);
}

// given lists the IDs of the tools that an answer gives to the model.
const given = ({ matches, companions = [] }) => [...matches.filter((match) => match.bound), ...companions].map(({ tool }) => tool);

function showMatches({ search, further, preload }) {
  const bar = scoreBars([...search.matches, ...further]);
  const [bound, preloaded] = [given(search), given(preload)];
  const row = (id, place, ...more) => {
    const isRight = marked().includes(id);
    const onclick = () => mark(isRight ? { wrong: id } : { right: id });
    const attributes = { "data-key": id, "aria-pressed": String(isRight), "aria-label": `${id} is right`, disabled: isFixed(), onclick };
    return el("div.match",
      el("span.place", place),
      el("div",
        el("p.title", toolName(id), bound.includes(id) && boundBadge(), preloaded.includes(id) && preloadedBadge()),
        el("p.description", store.tools.get(id).description || "No description"),
        more),
      (isRight || !isFixed()) && el("button.mark", attributes, isRight ? "✓ Right" : "Mark right"));
  };
  const matchRow = (match, place) => {
    const cause = match.bound && !preloaded.includes(match.tool) && preload.matches.find(({ tool }) => tool === match.tool)?.not_preloaded;
    return row(match.tool, place + 1, bar(match), cause ? el("p.note", `Not preloaded: ${cause}.`) : null);
  };
  const companions = new Map([...preload.companions ?? [], ...search.companions ?? []].map((companion) => [companion.tool, companion]));
  const group = search.matches.length === 0 && search.group;
  const section = (title, rows) => rows.length > 0 && [el("h2", title), rows];

  fill(byId("matches"),
    search.matches.map(matchRow),
    section("Bound along with them", [...companions.values()].map((c) => row(c.tool, "+", el("p.note", sentence(c.for ? `for ${c.for}: ${c.why}` : c.why))))),
    section("Further down, where the model does not look", further.map((match, i) => matchRow(match, search.matches.length + i))),
    group && section("This names a group, so the model gets a list of its tools", group.map((id) => row(id, ""))),
    search.matches.length === 0 && !group && el("p.nothing",
      el("b", "No tool matches."), " If one should, mark it under “Keep it as a case”. Mend then suggests what would lift it."));
}

function showCosts({ tokens, search, preload }) {
  const largest = Math.max(...Object.values(tokens));
  const line = (kind, name, tools, cost) =>
    el(`div.cost.${kind}`, el("span", name, el("span.quiet", ` · ${count(tools, "tool")}`)), el("b", number(cost)), meter(cost / largest));
  const saving = 1 - tokens.searched / tokens.all;
  fill(byId("costs"),
    el("h2", "Tokens of definitions"),
    line("preloaded", "With preload", given(preload).length, tokens.preloaded),
    line("bound", "After a search", given(search).length, tokens.searched),
    line("all", "Sending everything", store.tools.size, tokens.all),
    el("p.note", saving > 0 ? `A search saves ${percent(Math.floor(saving * 1000) / 1000)}. ` : "This catalog is small enough to send whole. ",
      "These are estimates, and the first two include request_tools."));
}

function showLabel({ case: saved, changeable }) {
  byId("other-tool").hidden = isFixed();
  byId("no-tool").hidden = Boolean(saved);
  if (!saved) {
    fill(byId("label"), el("p.note", "Mark each tool that this request needs. It is saved to ", el("code", store.state.cases_file), " at once."));
    return;
  }
  fill(byId("label"),
    el("p.note", changeable ? "Saved at " : "Already at ", el("code", saved.origin), saved.tools.length > 0 ? ", with" : ", as needing no tool."),
    saved.tools.map((id) => el("p", toolName(id))),
    changeable && el("button.link", { onclick: () => mark({}).then(() => request.focus()) }, "Undo"));
}
