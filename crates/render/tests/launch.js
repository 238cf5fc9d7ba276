// Runs a test in Chromium, offline, and fails it on any error, console message or request.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

/** @param {(page: import("playwright-core").Page) => Promise<void>} test */
export async function inBrowser(test) {
  const executablePath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium")).find(existsSync);
  assert(executablePath, "chromium is not on PATH");
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  try {
    const page = await browser.newPage({ offline: true, colorScheme: "light", viewport: { width: 1400, height: 900 } });
    page.setDefaultTimeout(120_000);
    /** @type {string[]} */
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => faults.push(message.text()));
    page.on("request", (request) => request.isNavigationRequest() || faults.push(request.url()));
    await test(page);
    assert.deepEqual(faults, []);
  } finally {
    await browser.close();
  }
}
