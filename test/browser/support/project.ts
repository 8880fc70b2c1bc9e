import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";

const binary = process.env.RUNNEL_TEST_BINARY ?? join(import.meta.dirname, "../../../bin/runnel");
const exitWaiting = 3;

/** Project is a temporary folder, and the runnel processes that work in it. */
export class Project {
  readonly folder = mkdtempSync(join(tmpdir(), "runnel-browser-"));
  readonly env: NodeJS.ProcessEnv = { PATH: process.env.PATH, HOME: this.folder, TMPDIR: this.folder, RUNNEL_USER: "starter" };
  /** url is where the server listens, once serve has returned. */
  url = "";
  private readonly processes: ChildProcess[] = [];

  write(name: string, content: string | object) {
    const path = join(this.folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content, null, 2));
  }

  read(name: string): string {
    return readFileSync(join(this.folder, name), "utf8");
  }

  /** run returns what a command prints. A run that waits for approval counts as a success. */
  run(...args: string[]): Promise<string> {
    return new Promise((resolve, reject) => {
      execFile(binary, args, { cwd: this.folder, env: this.env }, (error, output) => {
        if (error && error.code !== exitWaiting) reject(new Error(error.message));
        else resolve(output.trim());
      });
    });
  }

  start(...args: string[]) {
    const child = spawn(binary, args, { cwd: this.folder, env: this.env, stdio: ["ignore", "pipe", "inherit"] });
    this.processes.push(child);
    return child;
  }

  /** printed starts a server, and returns the first address of that form that it prints. */
  private async printed(pattern: RegExp, ...args: string[]): Promise<string> {
    for await (const line of createInterface(this.start(...args, "--listen", "127.0.0.1:0").stdout)) {
      const address = pattern.exec(line)?.[0];
      if (address) {
        this.url = new URL(address).origin;
        return address;
      }
    }
    throw new Error(`runnel ${args.join(" ")} ended without serving`);
  }

  async serve() {
    await this.printed(/http:\S+/, "serve", "--no-first-token");
  }

  /** demo returns the demo's login link. */
  demo(): Promise<string> {
    return this.printed(/http:\S+#token=\S+/, "demo");
  }

  /** link creates a token, and returns a link that logs in with it and shows a path. */
  async link(name: string, role: "viewer" | "operator" | "admin", path = "/"): Promise<string> {
    return `${this.url}${path}#token=${await this.run("token", "create", name, "--role", role)}`;
  }

  async stop() {
    const running = this.processes.filter((child) => child.exitCode === null && child.signalCode === null);
    for (const child of running) child.kill("SIGKILL");
    await Promise.all(running.map((child) => once(child, "exit")));
  }

  async close() {
    await this.stop();
    rmSync(this.folder, { recursive: true, maxRetries: 3 });
  }
}
