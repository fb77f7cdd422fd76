// What the views share. The server keeps the files and the unsaved edits, so reloading the page loses nothing.

import { call, latest } from "./api.js";
import { byId } from "./dom.js";

export const store = {
  // tools maps each ID to the tool's summary, the dearest first. Its text is what Browse's filter looks in.
  tools: new Map(),
  state: null,
  // judgement is how the cases fare. While judging is set, it is of an earlier state. If it is null, trouble may say why.
  judgement: null,
  judging: false,
  trouble: "",
};

// The events are "state" for any news, "change" when searches may fare differently, and "judgement".
const events = new EventTarget();
export const on = (name, listener) => events.addEventListener(name, () => listener());
const emit = (name) => events.dispatchEvent(new Event(name));

const judge = latest("judge", (judgement) => setJudgement(judgement), (error) => setJudgement(null, error.message));

function setJudgement(judgement, trouble = "") {
  Object.assign(store, { judgement, trouble, judging: false });
  emit("judgement");
}

function setState(state) {
  const known = store.state?.version ?? -1;
  if (state.version < known) return; // A later answer has overtaken it.
  const changed = state.version > known;
  store.state = state;
  if (changed) store.judging = true;
  emit("state");
  if (!changed) return;
  emit("change");
  judge(state.cases > 0 && {});
  if (state.cases === 0) setJudgement(null);
}

export async function load() {
  const [tools, state] = await Promise.all([call("tools"), call("state")]);
  for (const tool of tools) tool.text = `${tool.id} ${tool.description}`.toLowerCase();
  store.tools = new Map(tools.sort((a, b) => b.tokens - a.tokens).map((tool) => [tool.id, tool]));
  setState(state);
}

// refresh learns of what another tab or program has done.
export const refresh = async () => setState(await call("state"));

let lastChange = Promise.resolve();

// change makes a call that changes something, after those before it. It shows any error, and reports whether there was none.
export function change(name, input) {
  lastChange = lastChange.then(async () => {
    try {
      setState(await call(name, input));
      return true;
    } catch (error) {
      toastError(error);
      await refresh().catch(toastError);
      return false;
    }
  });
  return lastChange;
}

// changeFrom makes a change with the text of a box, and then empties the box unless more has been typed there.
export async function changeFrom(box, name, input) {
  const sent = box.value;
  if ((await change(name, input)) && box.value === sent) box.value = "";
}

let toastTimer;

export function toast(text, isError = false) {
  const box = byId("toast");
  box.textContent = text;
  box.classList.toggle("error", isError);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => box.replaceChildren(), isError ? 10_000 : 3000);
}

export const toastError = (error) => toast(error.message, true);
