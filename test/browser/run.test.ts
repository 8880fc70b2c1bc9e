import { expect } from "@playwright/test";
import { button, confirm, expectRun, link, test } from "./support/fixtures";

test("a run is watched live, stopped and resumed", async ({ page, project }) => {
  project.write("in.csv", "n\n1\n");
  const signal = JSON.stringify(`${project.folder}/go`);
  project.write("wait.py", `import os, time\n\ndef wait(n):\n    end = time.time() + 120\n    while not os.path.exists(${signal}) and time.time() < end:\n        time.sleep(0.02)\n    return n\n`);
  project.write("slow.json", {
    nodes: {
      first: { r: { urls: ["in.csv"], columns: { n: "int" } } },
      slow: { r: "first", p: { python_code_urls: ["wait.py"], calculated_fields: { m: { expression: "wait(r.n)", type: "int" } } }, w: { fields: { m: "p.m" } } },
      last: { r: "slow", w: { url_template: "out.csv" } },
    },
  });
  await project.serve();
  await page.goto(await project.link("olga", "operator"));
  await expect(page.getByText("Nothing has run yet")).toBeVisible();

  await project.run("start", "slow.json", "--keyspace", "slow");
  await page.getByRole("region", { name: "Running" }).getByRole("link").click();
  await expect(link(page, /^Running slow.*0\/1 batches/)).toBeVisible();
  await expect(link(page, /^Pending last/)).toBeVisible();

  await button(page, "Stop").click();
  await confirm(page, "Wrong day");
  await expectRun(page, 1, "Stopped");
  await expect(page.getByText("Wrong day")).toBeVisible();
  await button(page, "Resume").click();
  await confirm(page);
  await expectRun(page, 1, "Running");

  project.write("go", "");
  await expectRun(page, 1, "Succeeded");
  await expect(link(page, /^Succeeded last.*1 row/)).toBeVisible();
  await link(page, "Timeline").click();
  await expect(page.getByRole("table", { name: "Work by node" }).getByRole("link").first()).toHaveText("slow");

  await project.stop();
  await expect(page.getByText("Reconnecting")).toBeVisible();
});

test("the demo's failed batch says why, and a re-run with another parameter gets through", async ({ page, project }) => {
  await page.goto(await project.demo());
  await link(page, "Inspect").click();
  await expect(page.getByRole("table", { name: "Batches" })).toContainText(/castell.csv.*Attempt 1Failed/);
  await expect(page.getByRole("alert")).toContainText(/ in\/prices\/castell.csv, line \d+.*on request/);
  await link(page, "Run 2").click();
  await button(page, "Re-run").click();
  await page.getByLabel("bad_rows").fill("1");
  await confirm(page);
  await expectRun(page, 3, "Succeeded");
  await link(page, "Home").first().click();
  await expect(page.getByRole("region", { name: "Needs attention" }).getByRole("listitem")).toHaveText([/month_end/]);
});
