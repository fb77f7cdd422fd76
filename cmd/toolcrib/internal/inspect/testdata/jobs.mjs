// The page's jobs, done in headless Chromium. browser_test.go starts the sites, and gives their addresses and files.

import assert from "node:assert/strict";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { after, test } from "node:test";

const { fresh, shop, marked, slow } = JSON.parse(process.argv[2]);
const markup = process.argv[3];
const patience = 300_000; // It only ends a test that has failed.

const { chromium } = createRequire(`${process.env.TOOLCRIB_NPM}/`)("playwright-core");
const browser = await chromium.launch({ executablePath: process.env.TOOLCRIB_CHROMIUM, args: ["--disable-gpu", "--disable-quic"], timeout: patience });
after(() => browser.close());

const read = (path) => readFileSync(path, "utf8");

// job runs steps on a new page. It fails on a script's error, a dialog, or a request to any other address.
function job(name, site, view, steps) {
  test(name, async () => {
    const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
    page.setDefaultTimeout(patience);
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`));
    page.on("request", (request) => request.url().startsWith(site.url) || faults.push(`a request to ${request.url()}`));
    await page.goto(`${site.url}#${view}`);
    await page.locator(`#${view}`).waitFor();
    const see = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
    try {
      await steps(page, see);
    } finally {
      await page.close();
      assert.deepEqual(faults, []);
    }
  });
}

job("a first case and a first edit, by keyboard alone", fresh, "mend", async (page, see) => {
  const { keyboard } = page;
  await see("#mend-empty", "There are no cases yet");
  await keyboard.press("/");
  await see("#request:focus");
  await keyboard.insertText("refund a payment");
  await see(".match:first-child:has(.bound):has(.preloaded):has(.bar span)", "billing/issue_refund");
  await see("#costs", "Sending everything · 12 tools");
  await keyboard.press("ArrowDown");
  await keyboard.press("Enter");
  await see("#label", "Saved at");
  assert.equal(read(fresh.cases), '{"query":"refund a payment","tools":["billing/issue_refund"]}\n');
  await keyboard.press("Enter");
  await see("#about", "0 cases");
  assert.equal(read(fresh.cases), "");

  await page.fill("#request", "chargeback");
  await see("#matches", "No tool matches");
  await keyboard.press("Tab");
  await keyboard.insertText("billing/issue_refund");
  await keyboard.press("Enter");
  await see("#miss-count", "1");
  await keyboard.press("Escape");
  await keyboard.press("2");
  await page.locator(".lift").first().press("Enter");
  await see("#verdict", "now foundchargeback");
  assert.equal(existsSync(fresh.tuning), false);
  await keyboard.press("Control+s");
  await see("#toast", "Saved to");
  assert.match(read(fresh.tuning), /billing\/issue_refund:\n +tags: \[chargeback\]/);
});

job("an edit that loses cases is discarded", shop, "mend", async (page, see) => {
  const before = read(shop.tuning);
  await page.getByRole("button", { name: "Confused" }).click();
  await see("#problem", "Ranked ahead of it");
  await see(".lifts", /rank|No tag/);
  await page.locator("#problem summary").last().click();
  await see("#problem .score td");
  await page.locator("#problem").getByRole("radio", { name: "alias" }).check();
  await page.fill("#problem [name=key]", "orders/cancel_order");
  await page.fill("#problem [name=texts]", "coupon that expires on Friday");
  await page.keyboard.press("Enter");
  await see("#verdict", "moves downa coupon that expires on Friday");
  await page.click("#discard");
  await page.locator("#edits").waitFor({ state: "hidden" });
  assert.equal(read(shop.tuning), before);
});

job("a synonym and a threshold are saved, but not over another's change", shop, "mend", async (page, see) => {
  await page.locator("#problem").getByRole("radio", { name: "synonym" }).check();
  await page.fill("#problem [name=key]", "refund");
  await page.fill("#problem [name=texts]", "compensate, make good");
  await page.keyboard.press("Enter");
  await see("#verdict", "now foundcompensate her for the missing chair");
  await page.locator("#threshold").press("Home");
  await see("#edit-list", "threshold0.05");
  await see("#verdict", "preload is now right");
  await see("#curve .line.ready");

  appendFileSync(shop.tuning, "# Added in an editor.\n");
  const theirs = read(shop.tuning);
  await page.click("#save");
  await see("#changed", "Another program has changed");
  assert.equal(read(shop.tuning), theirs);
  await page.getByRole("button", { name: "Reload", exact: true }).click();
  await page.click("#save");
  await see("#toast", "Saved to");
  for (const text of ["refund: [compensate, make good]", "lexical: 0.05", "# Added in an editor.", "# The warehouse", "- print a return label"]) {
    assert.ok(read(shop.tuning).includes(text), text);
  }
});

job("browsing leads to a definition, in light or dark", shop, "browse", async (page, see) => {
  await page.locator("#groups .item", { hasText: "shipping" }).click();
  await page.fill("#filter", "return");
  await see("#tool .definition", "Create a prepaid return label.");
  await see("#tool .chip", "rma");
  assert.equal(await page.locator("#tool-list .item").count(), 1);

  const background = () => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await background(), light);
  await page.click("#theme");
  assert.equal(await background(), light);
});

job("slow work shows its progress", shop, "browse", async (page, see) => {
  await page.route("**/api/check", () => {});
  await page.route("**/api/progress", (route) => route.fulfill({ json: [{ what: "Checking the tools", done: 3, total: 12 }] }));
  await page.reload();
  await see("#progress", "Checking the tools: 3 of 12");
});

job("markup in descriptions, requests and edits stays text", marked, "browse", async (page, see) => {
  await page.locator("#groups .item", { hasText: "Near-duplicate" }).click();
  await see("#tool .definition", markup);
  await page.fill("#tool [name=texts]", markup);
  await page.keyboard.press("Enter");
  await see("#edit-list", markup);
  await page.click('nav [href="#mend"]');
  await see("#problem h3", markup);
  await page.getByText("Open in Try").click();
  await see("#matches .description", markup);
  assert.equal(await page.locator(":is(main, footer) :is(img, script)").count(), 0);
});

// hold keeps the answers to one call from the page, as a slow ranker would, until release is called.
async function hold(page, name) {
  let answer, release;
  const [answered, released] = [new Promise((resolve) => (answer = resolve)), new Promise((resolve) => (release = resolve))];
  await page.route(`**/api/${name}`, async (route) => {
    const response = await route.fetch({ timeout: patience }).catch(() => null); // The page may have dropped the call.
    answer();
    await released;
    await route.fulfill({ response }).catch(() => {});
  });
  return { answered, release };
}

const lastCase = (site) => JSON.parse(read(site.cases).trim().split("\n").at(-1));

job("two tools that are marked in quick succession are both kept", slow, "try", async (page, see) => {
  await page.fill("#request", "get or cancel an order");
  await see(".mark");
  const { release } = await hold(page, "mark");
  await page.click('.mark[data-key="orders/get_order"]');
  await page.click('.mark[data-key="orders/cancel_order"]');
  release();
  await see("#label", "cancel_order");
  assert.deepEqual(lastCase(slow).tools, ["orders/get_order", "orders/cancel_order"]);
});

job("a case has the whole request, even if its search has not caught up", slow, "try", async (page, see) => {
  await page.fill("#request", "good mor");
  await see("#no-tool:visible");
  await hold(page, "try");
  await page.fill("#request", "good morning");
  await page.click("#no-tool");
  await see("#about", "2 cases");
  assert.deepEqual(lastCase(slow), { query: "good morning", tools: [] });
});

job("what is typed or saved while an edit is being added is not lost", slow, "browse", async (page, see) => {
  const { release } = await hold(page, "add");
  await page.fill("#tool [name=texts]", "first");
  await page.keyboard.press("Enter");
  await page.keyboard.press("Control+s");
  await page.fill("#tool [name=texts]", "second");
  release();
  await see("#toast", "Saved to");
  assert.match(read(slow.tuning), /tags: \[first\]/);
  assert.equal(await page.inputValue("#tool [name=texts]"), "second");
});

job("a late answer does not hide an edit that is not saved", slow, "browse", async (page, see) => {
  const { answered, release } = await hold(page, "state");
  const refreshed = page.evaluate(async () => (await import("./store.js")).refresh());
  await answered;
  await page.fill("#tool [name=texts]", "third");
  await page.keyboard.press("Enter");
  await see("#edit-list", "third");
  release();
  await refreshed;
  assert.match(await page.textContent("#edit-list"), /third/);
});
