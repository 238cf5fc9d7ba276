// The flame graph and the call tree. llvm-tests/tests/report/callers.rs makes the page.

import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";

import { inBrowser } from "./launch.js";

await inBrowser(async (page) => {
  for (const width of [1400, 390]) {
    await page.setViewportSize({ width, height: 800 });
    await page.goto("about:blank");
    await page.goto(pathToFileURL("report.html").href);
    const rows = () => page.locator("#call-tree .callee:visible").allTextContents();
    /** @type {(name: string) => import("playwright-core").Locator} */
    const frames = (name) => page.locator(`#flame a:text-is("${name}")`);
    /** @type {(name: string) => Promise<number>} */
    const widthOf = async (name) => (await frames(name).first().boundingBox())?.width ?? 0;

    // The rare caller has nearly all the width, under the function that it was inlined into.
    assert.deepEqual(await rows(), ["main", "helper", "rare", "work", "often"]);
    assert.deepEqual(await page.locator("#flame .inlined").allTextContents(), ["helper"]);
    assert((await widthOf("rare")) > 0.9 * (await widthOf("main")));

    // Each context leads to its own hottest path.
    await frames("work").first().click();
    await page.locator("#path", { hasText: "9,800 runs" }).waitFor();
    await page.goBack();
    await page.getByLabel("Callees of often").click();
    await page.locator('#call-tree .callee:text-is("work")').last().click();
    await page.locator("#path", { hasText: "100% from often" }).waitFor();
    await page.goBack();

    await page.locator("#flame-zoom").click();
    await frames("often").click();
    assert(Math.abs((await widthOf("often")) - (await widthOf("main"))) < 1);
    assert.equal(await frames("rare").count(), 0);
    await page.locator("#flame-reset").click();
    assert.equal(await frames("rare").count(), 1);
  }
});
