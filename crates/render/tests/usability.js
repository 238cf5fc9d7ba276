// Sorting, keys, the graph, search and history, at desktop, laptop and phone widths.
// llvm-tests/tests/report/page.rs makes the pages.

import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";

import { inBrowser } from "./launch.js";

/** @typedef {import("playwright-core").Page} Page */

/** @type {(page: Page, file: string, hash?: string) => Promise<void>} */
async function open(page, file, hash = "") {
  await page.goto("about:blank");
  await page.goto(pathToFileURL(file).href + hash);
}

/** @type {(page: Page, name: string) => Promise<void>} */
async function openFunction(page, name) {
  await page.locator("#search").fill(name);
  await page.keyboard.press("Enter");
  await page.locator(`#function h1:text-matches("^${name} ")`).waitFor();
}

/**
 * Whether the first match lies within the window, and nothing covers or clips its middle.
 * @type {(page: Page, selector: string) => Promise<boolean>}
 */
function isInSight(page, selector) {
  return page.locator(selector).first().evaluate((found) => {
    const box = found.getBoundingClientRect();
    const hit = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
    return box.left >= 0 && box.right <= innerWidth && found.contains(hit);
  });
}

/** @param {Page} page */
async function tablesSort(page) {
  const runs = async () => (await page.locator("#overview .paths td:nth-child(3)").allTextContents()).map((text) => Number(text.replaceAll(",", "")));
  const descending = (await runs()).toSorted((one, other) => other - one);
  assert(descending[0] > 1000 && String(await runs()) !== String(descending));
  await page.locator("#overview .paths th", { hasText: "runs" }).click();
  assert.deepEqual(await runs(), descending);
  await page.keyboard.press("Enter");
  assert.deepEqual(await runs(), descending.toReversed());
}

/** @param {Page} page */
async function keysReachEverything(page) {
  const stops = await page.locator(":is(a, button, input, select, [tabindex]):not([tabindex='-1']):visible").count();
  assert(stops < 15 && (await page.locator("a:visible").count()) > 100, `${stops} tab stops`);
  await page.locator("#functions a").first().focus();
  await page.keyboard.press("ArrowDown");
  assert(await page.locator("#functions a").nth(1).evaluate((link) => link === document.activeElement));

  await openFunction(page, "wide");
  await page.keyboard.press("PageDown");
  await page.waitForFunction(() => scrollY + (document.getElementById("pane")?.scrollTop ?? 0) > 100);
  assert.equal(await page.locator("#path .drawing").getAttribute("tabindex"), "0");
}

/** @type {(page: Page, width: number) => Promise<void>} */
async function graphIsUsable(page, width) {
  await open(page, "report.html");
  await openFunction(page, "wide");
  const start = '#graph [data-block="0"]';
  await page.locator("#graph-scope").selectOption("whole");
  if (width > 900) assert(await isInSight(page, start), "the graph opens at the path's start");
  await page.locator(width > 900 ? "#graph-size" : "#graph-open").click();
  assert(await isInSight(page, start), "the enlarged graph opens at the path's start");
  const size = async () => (await page.locator(start).boundingBox())?.width ?? 0;
  const before = await size();
  await page.locator("#zoom-in").click();
  assert((await size()) > 1.2 * before);
  for (const key of "--") await page.keyboard.press(key);
  assert((await size()) < 0.85 * before);
  await page.keyboard.press("Escape");
  assert.equal(await page.locator("aside.large").count(), 0);
}

/** @param {Page} page */
async function searchFindsTheRightFunction(page) {
  const found = () => page.locator("#functions a:visible span").allTextContents();
  await page.locator("#search").fill("scan");
  assert.deepEqual(await found(), ["scan", "scan_all"]);
  await page.locator("#search").fill("a-distant-folder choose");
  assert.deepEqual(await found(), ["choose"]);

  await openFunction(page, "choose");
  const lit = await page.locator("#path .ran .code").allTextContents();
  assert(lit.some((line) => line.includes("x > 0")) && !lit.some((line) => line.includes("else if")), String(lit));
}

/** @param {Page} page */
async function historyIsKept(page) {
  await open(page, "report.html");
  const row = page.locator("#overview .paths tbody tr", { hasText: "wide#" }).last();
  await row.locator("a").click();
  await page.locator("#path .drawing").waitFor();
  for (const key of "jj") await page.keyboard.press(key);
  await page.keyboard.press("o");
  await page.locator("#overview").waitFor();
  await page.goBack();
  await page.locator('#path .current[data-step="2"]').waitFor();
  const key = new URL(page.url()).hash.split("/")[0];
  await page.goBack();
  await row.and(page.locator(".current")).waitFor();
  assert(await isInSight(page, "#overview .paths .current td"));

  for (const hash of ["#0123456789abcdef/1", `${key}/999999999`]) {
    await open(page, "report.html", hash);
    await page.locator("#missing").waitFor();
    assert(await isInSight(page, "#missing"));
  }
}

/** @param {Page} page */
async function otherPagesFit(page) {
  await open(page, "filtered.html");
  assert.match((await page.locator("#filter").textContent()) ?? "", /--function scan\* to \d+ paths/);
  await open(page, "diff.html");
  const overflowing = await page.locator("main > table :is(th, td)").evaluateAll((cells) => cells.filter((cell) => cell.scrollWidth > cell.clientWidth + 1).length);
  assert.equal(overflowing, 0);
  assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  await open(page, "causal.html");
  assert(await isInSight(page, "td .verdict"));
}

await inBrowser(async (page) => {
  for (const width of [1400, 1024, 960, 390]) {
    await page.setViewportSize({ width, height: 800 });
    await otherPagesFit(page);
    await graphIsUsable(page, width);
    if (width === 1024 || width === 960) continue;
    await open(page, "report.html");
    await tablesSort(page);
    await keysReachEverything(page);
    await searchFindsTheRightFunction(page);
    await historyIsKept(page);
  }
  await page.locator("#theme").click();
  await page.reload();
  assert.equal(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), "rgb(20, 23, 28)");
});
