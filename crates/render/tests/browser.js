// Uses ./report.html as a person would, and compares it with ./report.json.
// llvm-tests/tests/report/page.rs makes both from a program whose counts are known.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

import { inBrowser } from "./launch.js";

/** @typedef {{key: string, function: string, id: string, count: number, route: string, blocks: number[]}} Path */

/** @type {{paths: Path[], correlations: {sentence: string}[]}} */
const report = JSON.parse(readFileSync("report.json", "utf8"));
const address = pathToFileURL("report.html").href;

await inBrowser(async (page) => {
  /** @type {(selector: string) => Promise<string[]>} */
  const texts = (selector) => page.locator(selector).allTextContents();
  /** @type {(selector: string) => Promise<number[]>} */
  const blocks = (selector) =>
    page.locator(selector).evaluateAll((all) => all.map((one) => Number(one.getAttribute("data-block"))));
  /** @param {Path} path */
  const expectPath = async (path) => {
    await page.locator(`#function:not([hidden]) h1:has-text("${path.function}")`).waitFor();
    await page.locator(`#function [data-path="${path.id}"].current`).waitFor();
    assert.match((await texts("#path"))[0], new RegExp(`${path.count} runs? `));
    assert.deepEqual(await blocks("#graph .block.lit"), path.blocks.toSorted((one, other) => one - other));
  };

  // The overview says what the JSON says.
  await page.goto(address);
  assert.deepEqual(await texts("#overview .paths .name"), report.paths.map((path) => `${path.function}#${path.id}`));
  assert.deepEqual(await texts("#overview .paths .route"), report.paths.map((path) => path.route));
  assert((await texts("#overview .correlation p"))[0].endsWith(report.correlations[0].sentence));

  // A click opens a path, on its source and in the graph.
  const [turn, hottest, second] = report.paths;
  await page.locator("#overview .paths tbody tr").nth(1).click();
  await expectPath(hottest);
  assert.equal(page.url(), `${address}#${hottest.key}/${hottest.id}`);
  assert.deepEqual(await texts("#path .ran .number"), ["3", "4", "5", "7", "9"]);
  assert.deepEqual(await texts("#path .skipped .number"), ["6", "8"]);

  // Markup in the source and in the file's name is text.
  assert.match((await texts("#path .ran .code"))[1], /<\/script><img src=/);
  assert.match((await texts("#function h1"))[0], /<b>'sign"\.c:2/);
  assert.equal(await page.locator("img").count(), 0);

  // Keys and clicks move through the steps.
  for (const key of "jjjk") await page.keyboard.press(key);
  assert.match((await texts("#path .mark.current"))[0], /^false/);
  assert.deepEqual(await blocks("#graph .current"), [2]);
  await page.locator('#graph [data-block="0"]').click();
  assert.match((await texts("#path .mark.current"))[0], /^true/);
  await page.keyboard.press("n");
  await expectPath(second);
  await page.locator("#graph-scope").selectOption("near");
  await expectPath(second);
  const graphWidth = async () => (await page.locator("#graph").boundingBox())?.width ?? 0;
  await page.locator("#graph-size").click();
  assert((await graphWidth()) > 1300);
  await page.locator("#graph-size").click();
  assert((await graphWidth()) < 600);
  await page.goBack();
  await expectPath(hottest);

  // Search narrows the list, and Enter opens the first match.
  await page.keyboard.press("/");
  await page.keyboard.type("MAI");
  assert.deepEqual(await texts("#functions a:visible span"), ["main"]);
  await page.keyboard.press("Enter");
  await expectPath(turn);
  assert.equal(await page.locator("#graph .edge.lit").count(), turn.blocks.length);
  await page.keyboard.press("o");
  await page.locator("#overview .slices a").first().click();
  await page.locator("#path .drawing").waitFor();

  // A link leads straight to its path.
  await page.goto("about:blank");
  await page.goto(`${address}#${second.key}/${second.id}`);
  await expectPath(second);

  const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  assert.equal(await paper(), "rgb(255, 255, 255)");
  await page.emulateMedia({ colorScheme: "dark" });
  assert.equal(await paper(), "rgb(20, 23, 28)");
  await page.locator("#theme").click();
  assert.equal(await paper(), "rgb(255, 255, 255)");
});
