// A real `terse serve`, with a data folder of its own, in front of the mock provider.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { startProvider } from "./provider.js";

export const TOKEN = "terse_token-for-the-browser-tests";
const TERSE = resolve(process.env.TERSE ?? "target/release/terse");

export class Gateway {
  static async start(flags = []) {
    const folder = await mkdtemp(join(tmpdir(), "terse-browser-"));
    const gateway = Object.assign(new Gateway(), { flags, folder, provider: await startProvider() });
    await gateway.restart().catch(async (error) => {
      await gateway.remove();
      throw error;
    });
    return gateway;
  }

  /** Starts the process again, on a new port. */
  async restart(variables = {}) {
    await this.stop();
    const env = { TERSE_DATA_DIR: this.folder, TERSE_TOKEN: TOKEN, ...variables };
    this.process = spawn(TERSE, ["serve", "--port", "0", "--upstream", this.provider.url, ...this.flags], {
      env,
      cwd: this.folder,
    });
    let log = "";
    this.process.stderr.on("data", (text) => (log += text));
    await once(this.process, "spawn");
    this.exited = once(this.process, "close");
    for await (const line of createInterface(this.process.stdout)) {
      this.url = line.match(/listening on (http:\S+)/)?.[1];
      if (this.url) return;
    }
    await this.exited;
    assert.fail(`the gateway did not start: ${log}`);
  }

  async stop() {
    this.process?.kill();
    await this.exited;
  }

  async remove() {
    await this.stop();
    this.provider.stop();
    await rm(this.folder, { recursive: true });
  }

  async api(method, path, body) {
    const headers = { authorization: `Bearer ${TOKEN}` };
    const response = await fetch(`${this.url}/api/${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    assert.ok(response.ok, text);
    return text && JSON.parse(text);
  }

  /** Sends a request through, and tells what the provider received. */
  async chat(messages, model = "gpt-5", headers = {}) {
    const before = this.provider.received.length;
    const response = await fetch(`${this.url}/v1/chat/completions`, {
      method: "POST",
      headers: { "content-type": "application/json", ...headers },
      body: JSON.stringify({ model, messages }),
    });
    await response.text();
    const calls = this.provider.received.slice(before);
    const text = calls
      .at(-1)
      ?.body.messages.map(({ content }) => content)
      .join("\n");
    return { status: response.status, plan: response.headers.get("x-omniroute-compression"), calls, text };
  }
}
