// Chromium, and the steps that every test takes in it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, before, test } from "node:test";
import { chromium } from "playwright-core";
import { Gateway, TOKEN } from "./gateway.js";

export const LOOKS = {
  light: { colorScheme: "light", viewport: { width: 1360, height: 838 } },
  dark: { colorScheme: "dark", viewport: { width: 1360, height: 838 } },
  narrow: { colorScheme: "light", viewport: { width: 380, height: 800 } },
};

export function launch() {
  const executablePath =
    process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({
    executablePath,
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking"],
  });
}

export class Dashboard {
  /** Script errors, breaches of the content policy and missing files. Tests cause refusals and outages. */
  faults = [];

  static async open(browser, gateway, look = LOOKS.light) {
    const page = await browser.newPage(look);
    const ui = Object.assign(new Dashboard(), { page, gateway });
    page.setDefaultTimeout(60_000);
    page.on("pageerror", (error) => ui.faults.push(error.message));
    page.on("console", (message) => {
      const isExpected =
        message.location().url.includes("/api/") || message.text().includes("ERR_CONNECTION_");
      if (message.type() === "error" && !isExpected) ui.faults.push(message.text());
    });
    await page.goto(gateway.url);
    return ui;
  }

  control = (label) => this.page.getByLabel(label, { exact: true }).locator("visible=true");
  button = (name) => this.page.getByRole("button", { name, exact: true });
  card = (name) => this.page.getByRole("region", { name, exact: true });
  sees = (text, within = this.page) => within.getByText(text).first().waitFor();
  idle = () =>
    this.page.waitForFunction(() => document.querySelector("nav") && !document.querySelector("[aria-busy]"));

  async signIn(token = TOKEN) {
    await this.control("Token").fill(token);
    await this.button("Sign in").click();
    await this.idle();
  }

  async go(title) {
    await this.page.getByRole("navigation").getByRole("link", { name: title, exact: true }).click();
    await this.page.getByRole("heading", { level: 1, name: title, exact: true }).waitFor();
    await this.idle();
  }

  /** Does `act`, and waits until the gateway has stored the change. */
  async saving(act) {
    const isChange = (response) => response.request().method() !== "GET";
    const [response] = await Promise.all([this.page.waitForResponse(isChange), act()]);
    assert.ok(response.ok(), `status ${response.status()}`);
  }

  flip = (label) => this.saving(() => this.control(label).click());
  choose = (label, option) => this.saving(() => this.control(label).selectOption({ label: option }));
  enter = (label, text) =>
    this.saving(() =>
      this.control(label)
        .fill(text)
        .then(() => this.control(label).blur()),
    );

  /** Ends a dialog, and waits until the page behind it is loaded again. */
  async confirm(action = "Save") {
    const title = await this.page.getByRole("dialog").getAttribute("aria-label");
    await this.saving(() => this.button(action).click());
    await this.page.getByRole("dialog", { name: title }).waitFor({ state: "detached" });
    await this.idle();
  }

  /** Restarts the gateway, and comes back to the page. */
  async restart(title) {
    await this.page.goto("about:blank");
    await this.gateway.restart();
    await this.page.goto(this.gateway.url);
    await this.signIn();
    await this.go(title);
  }
}

/** Gives a `test` whose every case has its own gateway and its own signed-in tab. */
export function suite() {
  let browser;
  before(async () => (browser = await launch()));
  after(() => browser.close());
  return (name, body, { flags, look, signedIn = true } = {}) =>
    test(name, async (context) => {
      const gateway = await Gateway.start(flags);
      context.after(() => gateway.remove());
      const ui = await Dashboard.open(browser, gateway, look);
      try {
        if (signedIn) await ui.signIn();
        await body(ui, gateway);
        assert.deepEqual(ui.faults, []);
      } finally {
        await ui.page.close();
      }
    });
}
