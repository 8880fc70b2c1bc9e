import { expect } from "@playwright/test";
import { readFile } from "node:fs/promises";
import { button, cells, link, test } from "./support/fixtures";

const markup = "<img src=x onerror=alert(1)>";

test("markup stays text, and numbers keep every digit", async ({ page, project }) => {
  const file = `${markup}.csv`;
  project.write(`in/${file}`, `id,amount,note\n9223372036854775807,9999999999999999.99,${markup}\n-9007199254740993,0.10,=1+1\n7,1.00,\n`);
  project.write("odd.json", {
    nodes: {
      odd: { desc: markup, r: { urls: ["in/*.csv"], columns: { id: "int", amount: "decimal2", note: "string?" } }, checks: [{ name: markup, rows: { min: 1 } }] },
      gate: { start_policy: "manual", r: "odd", w: { url_template: "out.csv" } },
    },
  });
  await project.run("run", "odd.json", "--keyspace", "odd", "--description", markup, "--user", markup);
  await project.serve();
  const run = "/keyspaces/odd/runs/1";
  await page.goto(await project.link("vera", "viewer", `${run}/nodes/odd`));
  await expect(cells(page, "odd")).toHaveText(["9223372036854775807", "9999999999999999.99", markup, "-9007199254740993", "0.10", "=1+1", "7", "1.00", "null"]);

  await page.getByLabel("Filter").fill("r.id == -9007199254740993");
  await page.keyboard.press("Enter");
  await expect(cells(page, "odd")).toHaveText(["-9007199254740993", "0.10", "=1+1"]);
  await page.getByText("Download").click();
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: "CSV for a spreadsheet" }).click()]);
  const saved = await readFile(await download.path(), "utf8");
  expect(saved).toContain("'=1+1");
  expect(saved).not.toContain(markup);

  await link(page, "Profile").click();
  await expect(page.getByRole("region", { name: "id", exact: true })).toContainText("Max9223372036854775807");

  const under = ["", "/events", "/script", "/gates/gate", "/nodes/odd/batches", "/nodes/odd/checks", "/nodes/odd/profile"].map((view) => run + view);
  for (const path of ["/", "/audit", "/keyspaces/odd", ...under]) {
    await page.goto(project.url + path);
    await expect(page.getByRole("main")).toContainText(markup);
    await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
    await expect(page.locator("main img")).toHaveCount(0);
  }
});

test("a long table is fetched as it scrolls, from any row, and its filter is in the URL", async ({ page, project }) => {
  project.write("numbers.csv", ["n", ...Array.from({ length: 5000 }, (_, index) => index + 1), ""].join("\n"));
  project.write("long.json", { nodes: { numbers: { r: { urls: ["numbers.csv"], columns: { n: "int" } } } } });
  await project.run("run", "long.json", "--keyspace", "long");
  await project.serve();
  await page.goto(await project.link("vera", "viewer", "/keyspaces/long/runs/1/nodes/numbers"));
  const shown = cells(page, "numbers");
  await expect(async () => {
    await page.getByRole("group", { name: "Rows of numbers" }).evaluate((grid) => grid.scrollTo(0, 29 * 450));
    await expect(shown.getByText("455", { exact: true })).toBeVisible({ timeout: 200 });
  }).toPass();
  expect(await shown.count()).toBeLessThan(100);

  await page.getByLabel("Start at row").fill("4999");
  await page.keyboard.press("Enter");
  await expect(shown).toHaveText(["4999", "5000"]);

  await page.getByLabel("Filter").fill("r.m > 1");
  await button(page, "Apply").click();
  await expect(page.getByRole("alert").locator("mark")).toContainText("m");
  await page.getByLabel("Filter").fill("r.n % 2000 == 0");
  await button(page, "Apply").click();
  await expect(shown).toHaveText(["2000", "4000"]);
  await page.reload();
  await expect(page.getByText("2 matches in 5,000 rows")).toBeVisible();
});
