// Uses ./coverage.html at desktop and phone widths, and compares it with ./coverage.json.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

import { inBrowser } from "./launch.js";

/** @type {{files: {lines: {line: number, count: number}[]}[], untested: {name: string, id: string}[]}} */
const coverage = JSON.parse(readFileSync("coverage.json", "utf8"));

await inBrowser(async (page) => {
  /** @type {(selector: string) => Promise<string[]>} */
  const texts = (selector) => page.locator(selector).allTextContents();
  for (const width of [1400, 390]) {
    await page.goto("about:blank");
    await page.setViewportSize({ width, height: 800 });
    await page.goto(pathToFileURL("coverage.html").href);
    assert(coverage.untested.length > 0);
    assert.deepEqual(await texts("#untested h3"), coverage.untested.map((path, index) => `${index + 1}. ${path.name}#${path.id}`));

    // A file's link unfolds its source, where the lines that never ran are marked.
    assert(await page.locator("#file-2 .listing").isHidden());
    await page.locator("#files a").nth(1).click();
    await page.locator("#file-2 .listing").waitFor();
    const missed = coverage.files[1].lines.filter((line) => line.count === 0).map((line) => String(line.line));
    assert.deepEqual(await texts("#file-2 .missed td:first-child"), missed);
    assert.deepEqual(await texts("#file-2 .partial td:nth-child(3)"), ["1/2"]);
    assert.match((await texts("#file-2 .missed"))[0], /<\/script><b>/);

    await page.locator("#file-2 .uncalled a").click();
    assert.match((await texts(":target"))[0], /void never/);
    assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  }
});
