// Walks the viewer's main path in Firefox: node firefox.mjs PUPPETEER FIREFOX ADDRESS

import assert from "node:assert/strict";
import { createRequire } from "node:module";

const [library, executablePath, address] = process.argv.slice(2);
const puppeteer = createRequire(import.meta.url)(library);

await using browser = await puppeteer.launch({ browser: "firefox", executablePath });
const page = await browser.newPage();
const failures = [];
page.on("pageerror", (error) => failures.push(error));
await page.setViewport({ width: 1440, height: 900 });

const saying = (selector, text) => page.locator(`${selector}::-p-text(${text})`);
const shows = (selector, text) => saying(selector, text).wait();
const click = (selector, text) => saying(selector, text).click();

await page.goto(address);
await shows("main h1", "shop");
await page.keyboard.type("/checkout states\n");
await shows("main h1", "Checkout: states");
await page.waitForFunction(() => document.querySelector(".diagram img")?.naturalWidth);

await page.locator("#new").click();
await page.locator("[name=title]").fill("Ship on Tuesdays");
await page.locator("[name=body]").fill("Never on **Fridays**.");
await click("button", "Save");
await shows("article strong", "Fridays");
await page.keyboard.press("e");
await page.locator("[name=body]").fill("Never on Mondays.");
await click("button", "Save");
await shows("article p", "Never on Mondays.");
await click("button", "Move");
await click(".menu button", "global");
await shows("#toast span", "Moved to global");

await click("#places a", "Review");
await click(".review button", "Old todo");
await page.waitForFunction(() => document.querySelectorAll(".review .card").length === 1);
await click(".review button", "Forget");
await shows(".review h2", "Nothing to review");
await click("button", "Undo");
await shows(".review a", "Warn before a gift card expires");

await click("#places a", "Conversations");
await page.locator(".conversations li a").click();
await page.locator(".turn .prose").wait();
assert.deepEqual(failures, []);
