// The calls to the server, which server.go lists, and the progress of those that take a while.

import { byId, number } from "./dom.js";

const pollMilliseconds = 250;
let waiting = 0;

async function post(name, input, signal) {
  const response = await fetch(`api/${name}`, { method: "POST", body: JSON.stringify(input), signal }).catch((error) => {
    throw signal?.aborted ? error : new Error("toolcrib does not answer. If it was stopped, start it again and open its new address.");
  });
  if (!response.ok) throw new Error((await response.text()).trim().replace(/^(tune|catalog|selector): /gm, ""));
  return response.json();
}

// call throws an error whose message is fit to be shown.
export async function call(name, input = {}, signal) {
  waiting++;
  try {
    return await post(name, input, signal);
  } finally {
    if (--waiting === 0) showProgress();
  }
}

// latest returns a function that makes a call and drops its own call before. It hands the answer to onAnswer, or the
// error to onError. With no input, it only drops.
export function latest(name, onAnswer, onError) {
  let controller;
  return (input) => {
    controller?.abort();
    if (!input) return;
    const { signal } = (controller = new AbortController());
    call(name, input, signal).then(
      (answer) => signal.aborted || onAnswer(answer),
      (error) => signal.aborted || onError(error));
  };
}

function showProgress(job) {
  byId("progress").hidden = !job;
  if (!job) return;
  const [label, bar] = byId("progress").children;
  label.textContent = job.total ? `${job.what}: ${number(job.done)} of ${number(job.total)}` : job.what;
  if (job.total) bar.value = job.done / job.total;
  else bar.removeAttribute("value");
}

async function watchProgress() {
  if (waiting > 0) {
    const jobs = await post("progress", {}).catch(() => []); // The call that is waited for reports the failure.
    showProgress(waiting > 0 && jobs.at(-1));
  }
  setTimeout(watchProgress, pollMilliseconds);
}
watchProgress();
