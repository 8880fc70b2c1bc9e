// Measures how soon the designer shows an edit and a preview. It prints figures, and asserts none.
import { expect, type Page } from "@playwright/test";
import { appendFileSync, statSync } from "node:fs";
import { loadavg } from "node:os";
import { join } from "node:path";
import { stringify } from "yaml";
import { box, field, openDesigner, state } from "./support/designer";
import { button, test } from "./support/fixtures";

const rounds = 7;

test.describe.configure({ mode: "default" });

/** Time is in milliseconds. The CPU time of the page's main thread says something even on a busy machine. */
interface Time {
  wall: number;
  cpu: number;
}

/** timed measures from the action's last input event to the first painted frame in which an element has some text. */
async function timed(page: Page, selector: string, text: string, act: () => Promise<unknown>): Promise<Time> {
  const watch = await page.evaluateHandle(({ selector, text }) => {
    let began = NaN;
    for (const type of ["beforeinput", "click", "keydown"]) addEventListener(type, ({ timeStamp }) => (began = timeStamp), { capture: true });
    return {
      elapsed: new Promise<number>((resolve) => {
        const look = () => (document.querySelector(selector)?.textContent.includes(text) ? setTimeout(() => resolve(performance.now() - began)) : requestAnimationFrame(look));
        requestAnimationFrame(look);
      }),
    };
  }, { selector, text });
  const tools = await page.context().newCDPSession(page);
  await tools.send("Performance.enable", { timeDomain: "threadTicks" });
  await act();
  const wall = await watch.evaluate(({ elapsed }) => elapsed);
  const cpu = (await tools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration")?.value ?? NaN;
  await tools.detach();
  return { wall: Math.round(wall), cpu: Math.round(1000 * cpu) };
}

function report(what: string, times: Record<string, Time[]>) {
  console.log(`${what}, at a load of ${loadavg()[0]?.toFixed(1) ?? "?"}`);
  const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;
  for (const [name, each] of Object.entries(times)) {
    const walls = each.map(({ wall }) => wall);
    console.log(`  ${name}, ms: ${walls.join(" ")}; median ${median(walls)}, with ${median(each.map(({ cpu }) => cpu))} of CPU`);
  }
}

for (const script of ["wide.json", "wide.yaml"]) {
  test(`edits of 200 nodes, in ${script}`, async ({ page, project }) => {
    project.write("in.csv", "id,amount\n1,2.50\n");
    const nodes: Record<string, object> = { n0: { r: { urls: ["in.csv"], columns: { id: "int", amount: "decimal2" } } } };
    // Eleven chains, with a check on a neighbouring chain at every fifth node.
    for (let index = 1; index < 200; index++) {
      nodes[`n${index}`] = { r: `n${Math.max(index - 11, 0)}`, w: { add: { id: "r.id + 1" } }, checks: index % 5 === 0 && index > 12 ? [`count() == count(n${index - 12})`] : [] };
    }
    project.write(script, script.endsWith("json") ? { nodes } : stringify({ nodes }));
    await openDesigner(page, project, script);
    const times = { "a mistake shows": [] as Time[], "a mistake clears": [] as Time[], "a node is added": [] as Time[] };
    for (let round = 0; round < rounds; round++) {
      await box(page, "n100").dispatchEvent("click");
      await expect(page.locator(".preview[aria-busy=false]")).toBeVisible();
      times["a mistake shows"].push(await timed(page, '[data-node="n100"]', "mistake", () => field(page, "w.add.id").fill(`r.oops + ${round}`)));
      times["a mistake clears"].push(await timed(page, '[data-node="n100"]', "2 columns", () => field(page, "w.add.id").fill(`r.id + ${round}`)));
      times["a node is added"].push(await timed(page, `[data-node="transform${round ? `_${round + 1}` : ""}"]`, "2 columns", () => button(page, "Add transform").click()));
    }
    report(script, times);
    await page.screenshot({ path: test.info().outputPath("view.png") });
  });
}

test("previews of a 1 GB file", async ({ page, project }) => {
  const path = join(project.folder, "rows.csv");
  project.write("rows.csv", "id,amount,day,name\n");
  for (let start = 0; statSync(path).size < 1e9; start += 500_000) {
    appendFileSync(path, Array.from({ length: 500_000 }, (_, row) => `${start + row},${row % 977}.25,2026-10-1${row % 10},an item of the kind ${row % 50} and so on\n`).join(""));
  }
  const nodes = {
    declared: { r: { urls: "rows.csv", columns: { id: "int", amount: "decimal2", day: "date", name: "string" } } },
    inferred: { r: { urls: "rows.csv" } },
    grouped: { r: "declared", p: { group_by: "name" }, w: { fields: { total: "sum(r.amount)" } } },
    right: { r: { urls: "rows.csv", columns: { id: "int", name: "string" } } },
    joined: { r: "declared", l: { table: "right", on: "id" }, w: { fields: { id: "r.id", name: "l.name" } } },
  };
  project.write("tall.json", { nodes });
  await openDesigner(page, project, "tall.json");
  await expect(state(page)).toContainText("Valid");
  const times = { declared: [] as Time[], inferred: [] as Time[], grouped: [] as Time[], joined: [] as Time[] };
  for (let round = 0; round < rounds; round++) {
    for (const [name, each] of Object.entries(times)) each.push(await timed(page, `table[aria-label="Rows of ${name}"]`, "an item", () => box(page, name).click()));
  }
  report(`${statSync(path).size} bytes`, times);
});
