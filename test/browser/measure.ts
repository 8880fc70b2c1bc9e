// Measures how soon the largest runs and tables are on the screen. It prints figures, and asserts none.
import { expect, type Page } from "@playwright/test";
import { appendFileSync } from "node:fs";
import { loadavg } from "node:os";
import { join } from "node:path";
import { heading, test } from "./support/fixtures";
import type { Project } from "./support/project";

const rounds = 5;

test.describe.configure({ mode: "default" });

declare global {
  interface Window {
    painted?: Promise<number>;
  }
}

/** watchFor runs in the page. It notes when the frame that first has so many elements has been painted. */
function watchFor({ selector, count }: { selector: string; count: number }) {
  window.painted = new Promise((resolve) => {
    const look = () => (document.querySelectorAll(selector).length >= count ? setTimeout(() => resolve(performance.now())) : requestAnimationFrame(look));
    requestAnimationFrame(look);
  });
}

/** measure times a view as a new page load, and as a click on a link to it from another view. The first round meets a cold server and cache. */
async function measure(page: Page, project: Project, from: string, path: string, goal: { selector: string; count: number }) {
  await project.serve();
  await page.goto(await project.link("viewer", "viewer", "/audit"));
  await expect(heading(page)).toHaveText("Audit");
  await page.addInitScript(watchFor, goal);
  const times = { load: [] as number[], click: [] as number[], cpu: [] as number[] };
  // The CPU time of the page's main thread says something even on a busy machine.
  const tools = await page.context().newCDPSession(page);
  await tools.send("Performance.enable", { timeDomain: "threadTicks" });
  const cpu = async () => 1000 * ((await tools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration")?.value ?? NaN);
  for (let round = 0; round < rounds; round++) {
    await page.goto(project.url + path, { waitUntil: "commit" });
    times.load.push(Math.round(await page.evaluate(() => window.painted ?? NaN)));
    await page.goto(project.url + from);
    const anchor = page.locator(`a[href="${path}"]`).first();
    await expect(anchor).toBeVisible();
    const before = await cpu();
    times.click.push(Math.round(await anchor.evaluate(async (element: HTMLElement) => {
      const began = performance.now();
      element.click();
      return ((await window.painted) ?? NaN) - began;
    })));
    times.cpu.push(Math.round((await cpu()) - before));
  }
  console.log(`${path}, at a load of ${loadavg()[0]?.toFixed(1) ?? "?"}\n  page load, ms: ${times.load.join(" ")}\n  click, ms:     ${times.click.join(" ")}`);
  console.log(`  its CPU, ms:   ${times.cpu.join(" ")}`);
  await page.screenshot({ path: test.info().outputPath("view.png") });
}

const lines = (from: number, count: number) => Array.from({ length: count }, (_, index) => `${from + index},${index % 977}.25,item ${index % 50}\n`).join("");
const columns = { id: "int", amount: "decimal2", name: "string" };

test("a run of 200 nodes and 10,000 batches", async ({ page, project }) => {
  // Each file makes six batches in every node.
  for (let file = 0; file < 9; file++) project.write(`in/${file}.csv`, `id,amount,name\n${lines(file * 150, 150)}`);
  const nodes: Record<string, object> = { n0: { r: { urls: ["in/*.csv"], columns } } };
  // Eleven chains, with a check on a neighbouring chain at every fifth node.
  for (let index = 1; index < 200; index++) {
    const checks = index % 5 === 0 && index > 12 ? [`count() == count(n${index - 12})`] : [];
    nodes[`n${index}`] = { r: `n${Math.max(index - 11, 0)}`, w: { add: { id: "r.id + 1" } }, checks };
  }
  project.write("wide.json", { nodes });
  const status = JSON.parse(await project.run("run", "wide.json", "--keyspace", "wide", "--batch-bytes", "4096", "--json")) as { nodes: { batches: number }[] };
  const batches = status.nodes.reduce((sum, node) => sum + node.batches, 0);
  console.log(`${status.nodes.length} nodes, ${batches} batches`);
  expect(batches).toBeGreaterThanOrEqual(10_000);
  await measure(page, project, "/", "/keyspaces/wide/runs/1", { selector: ".graph-box", count: 200 });
});

test("the first page of 50 million rows", async ({ page, project }) => {
  project.write("rows.csv", "id,amount,name\n");
  const million = Buffer.from(lines(0, 1_000_000));
  for (let times = 0; times < 50; times++) appendFileSync(join(project.folder, "rows.csv"), million);
  project.write("tall.json", { nodes: { rows: { r: { urls: ["rows.csv"], columns } } } });
  await project.run("run", "tall.json", "--keyspace", "tall");
  await measure(page, project, "/keyspaces/tall/runs/1", "/keyspaces/tall/runs/1/nodes/rows", { selector: ".row-grid tbody th", count: 10 });
  await expect(page.getByText("50,000,000 rows")).toBeVisible();
});
