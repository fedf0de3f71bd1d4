// A browser and three servers for the console's tests. Only `guarded` has tokens, and `forgetful`
// keeps no history.
//
// To run some of the tests, set CONSOLE_TESTS to a part of their names.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { chromium } from "playwright-core";

const settings = JSON.parse(process.env.CONSOLE_TEST_SETTINGS);
const PATIENCE_MS = 20_000;

export const SECRETS = {
  admin: "secret-of-the-admin",
  operator: "secret-of-the-operator",
  write: "secret-of-the-writer",
  read: "secret-of-the-reader",
  europe: "secret-of-europe-only",
};

/** As markup it would add an element and break the page's policy, and either fails a test. */
export const HTML = `<img class=injected src=x onerror="alert('/?#&%+')">`;

export const base64 = (text) => Buffer.from(text).toString("base64");

/** Runs `check` until it passes. */
export async function eventually(check) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(25);
    }
  }
}

class Server {
  constructor(description, headers = {}) {
    Object.assign(this, description, { headers });
  }

  async start() {
    const [program, ...flags] = this.command;
    this.process = spawn(program, flags, { cwd: this.folder, stdio: "ignore" });
    await eventually(() => this.call("Key.Count"));
    return this;
  }

  async kill() {
    if (this.process.kill("SIGKILL")) await once(this.process, "exit");
  }

  /** Calls the API as an admin. */
  async call(method, request = {}) {
    const response = await fetch(`${this.url}rung.v1.${method.replace(".", "Service/")}`, {
      method: "POST",
      headers: { "Content-Type": "application/json", ...this.headers },
      body: JSON.stringify(request),
    });
    const reply = await response.json();
    if (!response.ok) throw Object.assign(new Error(reply.message), { code: reply.code });
    return reply;
  }

  addScores(board, scores, fields = {}) {
    const list = Object.entries(scores).map(([member, score]) => ({
      board,
      member,
      score,
      ...fields,
    }));
    return this.call("Leaderboard.AddScores", { scores: list });
  }

  async scoresOn(board, season) {
    const { entries = [] } = await this.call("Leaderboard.TopN", { board, season });
    return Object.fromEntries(entries.map(({ member, score }) => [member, score]));
  }
}

export const [open, forgetful, guarded, browser] = await Promise.all([
  new Server(settings.open).start(),
  new Server(settings.forgetful).start(),
  new Server(settings.guarded, { Authorization: `Bearer ${SECRETS.admin}` }).start(),
  chromium.launch({ executablePath: settings.chromium }),
]);
const context = await browser.newContext({ reducedMotion: "reduce", timezoneId: "Asia/Tokyo" });
context.setDefaultTimeout(PATIENCE_MS);
const servers = [open, forgetful, guarded];
after(() => Promise.all([browser.close(), ...servers.map((server) => server.kill())]));

/** The console, as its user finds things in it: by role and by label. */
class User {
  constructor(page) {
    this.page = page;
    this.dialog = page.getByRole("dialog");
  }

  /** Opens a view on the server with tokens. */
  async visit(screen, name = "", { as = "admin", ...params } = {}) {
    await this.page.addInitScript(
      (secret) => sessionStorage.setItem("rung.token", secret),
      SECRETS[as],
    );
    await this.page.goto(
      `${guarded.url}#/${screen}/${encodeURIComponent(name)}?${new URLSearchParams(params)}`,
    );
  }

  find = (role, name, within = this.page) => within.getByRole(role, { name, exact: true });
  press = (name) => this.find("button", name).click();
  follow = (name) => this.find("link", name).first().click();
  type = (label, text) => this.page.getByLabel(label, { exact: true }).fill(text);
  pick = (label, option) =>
    this.page.getByLabel(label, { exact: true }).selectOption({ label: option });
  sees = (text) => this.page.getByText(text).filter({ visible: true }).first().waitFor();

  async choose(menu, item) {
    await this.press(menu);
    await this.find("menuitem", item).click();
  }

  submit = (verb) => this.find("button", verb, this.dialog).click();

  /** Goes ahead with the open dialog, and expects that to succeed. */
  async confirm(verb, word) {
    if (word) await this.type(`Type “${word}” to confirm`, word);
    await this.submit(verb);
    await this.dialog.waitFor({ state: "detached" });
  }

  valueIn = (label) => this.page.getByLabel(label, { exact: true }).inputValue();

  /** The text of some of a table's columns, with a line for each row. */
  rows(table, titles) {
    return this.find("table", table).evaluate((element, titles) => {
      const [header, ...rows] = [...element.rows].map((row) =>
        [...row.cells].map((cell) => cell.innerText.replace(/\s+/g, " ").trim()),
      );
      return rows.map((row) => titles.map((title) => row[header.indexOf(title)]).join(" | "));
    }, titles);
  }

  seesRows = (table, titles, expected) =>
    eventually(async () => assert.deepEqual(await this.rows(table, titles), expected));

  /** The labels of all the buttons on the screen. */
  buttons() {
    return this.page
      .locator("main button")
      .evaluateAll((all) => all.map((button) => button.ariaLabel ?? button.textContent.trim()));
  }

  async download(action) {
    const [file] = await Promise.all([this.page.waitForEvent("download"), action()]);
    return Buffer.concat(await (await file.createReadStream()).toArray());
  }
}

/** A test in a tab of its own. It also fails if the page throws, breaks its policy or calls out. */
export function scenario(name, body) {
  if (!name.includes(process.env.CONSOLE_TESTS ?? "")) return;
  test(name, async () => {
    const page = await context.newPage();
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => {
      if (message.text().includes("Content Security Policy")) faults.push(message.text());
    });
    page.on("request", (request) => {
      if (!servers.some(({ url }) => request.url().includes(url))) faults.push(request.url());
    });
    try {
      await body(new User(page));
      assert.equal(await page.locator(".injected").count(), 0);
      assert.deepEqual(await context.cookies(), []);
      assert.deepEqual(faults, []);
    } catch (error) {
      console.log(`The page of "${name}" showed:\n${await page.locator("body").innerText()}`);
      throw error;
    } finally {
      await page.close();
    }
  });
}
