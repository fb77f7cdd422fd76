// A score, drawn as a bar of what each word, rule and the meaning added. It opens to list every reason.

import { el, signed } from "./dom.js";

const wordColours = 5;
const shownParts = 5;

// A reason in one of these fields is a word's. Any other is the meaning's or a rule's.
const wordFields = ["name", "alias", "tag", "description", "example", "parameter", "parameter text", "source text"];
const isWord = (reason) => wordFields.includes(reason.field);
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

// partsOf adds up the reasons of each word, whatever field it is in and whatever it was taken for.
function partsOf({ why = [] }) {
  const wordOf = (reason) => reason.word.split("→")[0];
  const parts = [...Map.groupBy(why, (reason) => (isWord(reason) ? `word ${wordOf(reason)}` : reason.field)).values()].map((reasons) => ({
    name: isWord(reasons[0]) ? wordOf(reasons[0]) : reasons[0].field,
    kind: isWord(reasons[0]) ? "word" : reasons[0].field === "meaning" ? "meaning" : "rule",
    score: sum(reasons.map((reason) => reason.score)),
    reasons,
  }));
  // Words come first, since they are what an edit can change.
  const order = ["word", "meaning", "rule"];
  return parts.sort((a, b) => order.indexOf(a.kind) - order.indexOf(b.kind) || b.score - a.score);
}

// scoreBars returns a function that draws any of these matches. They share one scale, and a word has one colour in all.
export function scoreBars(matches) {
  const largest = Math.max(...matches.map((match) => sum(partsOf(match).map((part) => Math.abs(part.score)))));
  const words = [...new Set(matches.flatMap(partsOf).filter((part) => part.kind === "word").map((part) => part.name))];
  const colourOf = ({ kind, name, score }) => {
    if (score < 0) return "var(--bad)";
    return kind === "word" ? `var(--word-${words.indexOf(name) % wordColours})` : `var(--${kind})`;
  };
  const segment = (part) => el(part.score < 0 ? "span.taken" : "span", {
    "--colour": colourOf(part), "--share": Math.abs(part.score) / largest, title: `${part.name} ${signed(part.score, 2)}`,
  });
  const caption = (part) => el("span.swatch", { "--colour": colourOf(part) }, el(part.kind === "rule" ? "span" : "b", part.name), " ", signed(part.score, 2));
  const rows = (part) => part.reasons.map(({ word, field, score }) =>
    el("tr", el("td", signed(score, 2)), el("td.swatch", { "--colour": colourOf(part) }, word && el("b", word, " "), part.kind === "word" ? `in ${field}` : field)));

  return (match) => {
    const parts = partsOf(match);
    const weightiest = parts.toSorted((a, b) => Math.abs(b.score) - Math.abs(a.score)).slice(0, shownParts);
    const hidden = parts.length - weightiest.length;
    // The table is made only if it is opened, since a keystroke draws many scores.
    const ontoggle = ({ target }) => target.childElementCount === 1 && target.append(el("table", parts.map(rows)));
    return parts.length > 0 && el("details.score", { ontoggle },
      el("summary",
        el("span.bar", { "aria-hidden": "true" }, parts.map(segment)),
        el("span.total", { title: "Score" }, match.score.toFixed(2)),
        el("span.reasons", parts.filter((part) => weightiest.includes(part)).map(caption), hidden > 0 && el("span", `${hidden} more`))));
  };
}

export const boundBadge = () => el("span.badge.bound", { title: "A search gives this tool to the model." }, "bound");
export const preloadedBadge = () => el("span.badge.preloaded", { title: "The model has this tool before it searches." }, "preloaded");
