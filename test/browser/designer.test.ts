import { expect } from "@playwright/test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expectAccessible } from "./support/axe";
import { addItem, addNode, box, field, openDesigner, rename, results, save, state, upload } from "./support/designer";
import { button, cells, confirm, expectRun, heading, link, test } from "./support/fixtures";

const range = (count: number) => Array.from({ length: count }, (_, index) => index + 1);
// What a customer spends is exactly 10 + 2 × visits + 3 × the income of their region.
const customers = `id,region,visits,spend\n${range(60).map((id) => `${id},r${id % 4},${id % 7},${10 + 2 * (id % 7) + 3 * (20 + (id % 4) ** 2)}.00\n`).join("")}`;
const regions = `region,income\n${[0, 1, 2, 3].map((region) => `r${region},${20 + region ** 2}\n`).join("")}`;

const shop = `# The shop's figures.
params:
  least: 10.10 # Exactly.
nodes:
  orders:
    r: {urls: [orders.csv], columns: {id: int, total: decimal2}}

  # Only these are reported.
  large:
    r: orders
    w: {having: "w.total >= {least}"}
    checks:
      - count(large) <= count(orders) # Always.
      - sum(large.total) <= sum(orders.total) || 'orders.total' == ''

  report:
    r: large
    w: {url_template: out/large.csv}
`;

test.beforeEach(({ project }) => {
  project.write("orders.csv", "id,total\n9007199254740993,1234567890123456.78\n2,5.00\n");
  project.write("shop.yaml", shop);
});

test("from an empty canvas to a scored file, without touching the JSON", async ({ page, project }) => {
  project.write("regions.csv", regions);
  await project.serve();
  await page.goto(await project.link("ann", "operator"));
  await link(page, "Designer").click();
  await field(page, "Name").fill("spend/model");
  await button(page, "Create").click();
  await expect(page.getByText("The script has no nodes yet")).toBeVisible();

  await upload(page, "customers.csv", customers);
  await expect(cells(page, "customers").first()).toHaveText("1");

  await addNode(page, "transform", "active");
  await field(page, "w.having").pressSequentially("w.vi");
  await page.getByRole("option", { name: "w.visits" }).click();
  await page.keyboard.type(" > 0");
  await expect(results(page)).toContainText("52 rows");

  await addNode(page, "lookup", "located");
  await button(page, "Add a file…").click();
  await page.getByRole("button", { name: "regions.csv" }).click();
  await expect(box(page, "regions")).toContainText("2 columns");
  await button(page, "Connect regions").dragTo(box(page, "located"));
  await expect(field(page, "l.table")).toHaveValue("regions");
  await addItem(page, "l.on", "region");
  await field(page, "l.join_type").selectOption("inner");
  await expect(cells(page, "located").nth(4)).toHaveText("21");

  await addNode(page, "linear regression", "model");
  await field(page, "p.linear_regression.target").fill("spend");
  await addItem(page, "p.linear_regression.features", "visits");
  await addItem(page, "p.linear_regression.features", "income");
  await expect(cells(page, "model").filter({ hasText: "income" })).not.toHaveCount(0);

  await box(page, "located").click();
  await addNode(page, "score", "scored");
  await button(page, "Connect model").click();
  await button(page, "Connect to scored as model").click();
  await expect(results(page).getByRole("columnheader", { name: "prediction" })).toBeVisible();

  await addNode(page, "write", "publish");
  await field(page, "w.url_template").fill("out/scored.csv");
  await expect(results(page)).toContainText("id,region,visits,spend,income");
  await expect(state(page)).toContainText("Valid");
  expect(existsSync(join(project.folder, "spend/out"))).toBe(false);

  await button(page, "Run").click();
  await confirm(page);
  await expectRun(page, 1, "Succeeded");
  const [header = "", ...rows] = project.read("spend/out/scored.csv").trim().split("\n");
  expect(rows).toHaveLength(52);
  const value = (row: string, column: string) => Number(row.split(",")[header.split(",").indexOf(column)]);
  for (const row of rows) expect(value(row, "prediction")).toBeCloseTo(value(row, "spend"), 4);
});

test("a rename follows references, and all else keeps its bytes through undo and redo", async ({ page, project }) => {
  await openDesigner(page, project, "shop.yaml");
  await box(page, "orders").click();
  await expect(cells(page, "orders")).toHaveText(["9007199254740993", "1234567890123456.78", "2", "5.00"]);
  await rename(page, "sales");
  await box(page, "large").click();
  await rename(page, "big");
  await expect(state(page)).toContainText("Valid");
  await save(page);
  const renamed = shop.replace(/\borders(?!\.csv|\.total')/g, "sales").replace(/\blarge(?!\.csv)/g, "big");
  expect(project.read("shop.yaml")).toBe(renamed);

  await button(page, "Undo").click();
  await page.keyboard.press("Control+z");
  await save(page);
  expect(project.read("shop.yaml")).toBe(shop);
  await button(page, "Redo").click();
  await expect(box(page, "sales")).toBeVisible();
});

test("a rename cannot turn a check of another table into one of the node's own", async ({ page, project }) => {
  await openDesigner(page, project, "shop.yaml");
  await box(page, "orders").click();
  await field(page, "Name of the node").fill("w");
  await page.keyboard.press("Enter");
  await expect(page.getByText("there w means something else")).toBeVisible();
  await expect(state(page)).toContainText("Saved");
});

test("unsaved work outlasts the end of a session", async ({ page, project, context }) => {
  await project.serve();
  const login = await project.link("ann", "operator", "/designer?script=shop.yaml");
  await page.goto(login);
  await box(page, "large").click();
  await context.clearCookies();
  await field(page, "w.having").fill("w.total > 7");
  await page.getByLabel(/token/i).fill(login.replace(/.*#token=/, ""));
  await page.keyboard.press("Enter");
  await expect(state(page)).toContainText("Unsaved changes");
  await save(page);
  expect(project.read("shop.yaml")).toContain("w.total > 7");
});

test("a mistake shows on its node and its field, and stops only what depends on it", async ({ page, project }) => {
  await openDesigner(page, project, "shop.yaml");
  await box(page, "large").click();
  await field(page, "w.having").fill("w.totl > 1");
  await expect(box(page, "large")).toContainText("1 mistake");
  await expect(field(page, "w.having")).toHaveAccessibleDescription(/did you mean "total"/i);
  await expect(results(page)).toContainText("No preview until large can run");
  await expect(button(page, "Run")).toBeDisabled();
  await field(page, "w.having").fill("w.");
  await expect(page.getByRole("listbox")).toBeVisible();
  await expectAccessible(page, "a form with a mistake");
  await box(page, "orders").click();
  await expect(cells(page, "orders")).toHaveCount(4);
});

test("a parameter's value is tried without being saved, and its default keeps its digits", async ({ page, project }) => {
  await openDesigner(page, project, "shop.yaml");
  await expect(field(page, "params.least")).toHaveValue("10.10");
  await field(page, "least").clear();
  await field(page, "least").pressSequentially("4.5", { delay: 100 });
  await box(page, "large").click();
  await expect(cells(page, "large")).toHaveCount(4);
  await expect(state(page)).toContainText("Saved");
  await page.keyboard.press("Escape");
  await field(page, "params.least").fill("0.100000000000000010");
  await save(page);
  expect(project.read("shop.yaml")).toBe(shop.replace("10.10", "0.100000000000000010"));
});

test("a preview of a large file says that it is a sample", async ({ page, project }) => {
  project.write("orders.csv", `id,total\n${range(200_000).map((id) => `${id},20.00\n`).join("")}`);
  await openDesigner(page, project, "shop.yaml");
  await box(page, "report").click();
  await expect(results(page)).toContainText(/Sample.*Made from the first [\d,]+ rows of orders/);
});

test("the keyboard adds, connects, edits, removes and saves", async ({ page, project }) => {
  await openDesigner(page, project, "shop.yaml");
  const { keyboard } = page;
  await button(page, "Add transform").press("Enter");
  await expect(box(page, "transform")).toContainText("mistake");
  await box(page, "transform").focus();
  for (let step = 0; step < 3; step++) await keyboard.press("ArrowUp");
  await keyboard.press("ArrowRight");
  await expect(box(page, "large")).toBeFocused();
  await keyboard.press("c");
  await expect(button(page, "Connect to report as r")).toBeFocused();
  await keyboard.press("Tab");
  await expect(button(page, "Connect to transform as r")).toBeFocused();
  await keyboard.press("Enter");
  await expect(box(page, "transform")).toBeFocused();
  await keyboard.press("Enter");
  await keyboard.press("Tab");
  await expect(field(page, "Name of the node")).toBeFocused();

  await button(page, "Add to w.add").press("Enter");
  await keyboard.type("twice");
  await keyboard.press("Tab");
  await keyboard.type("2 * r.to");
  await keyboard.press("ArrowDown");
  await keyboard.press("Enter");
  await expect(field(page, "w.add.twice")).toHaveValue("2 * r.total");

  await keyboard.press("Escape");
  await expect(box(page, "transform")).toBeFocused();

  await box(page, "report").press("Delete");
  await expect(box(page, "large")).toBeFocused();
  await keyboard.press("Control+s");
  await expect(state(page)).toContainText("Saved");
  expect(project.read("shop.yaml")).toBe(shop.replace(/ {2}report:.*/s, "  transform:\n    r: large\n    w: {add: {twice: 2 * r.total}}\n"));
});

for (const { script, text, keys } of [
  { script: "a.yaml", text: "nodes:\n  a: {r: {urls: orders.csv}}\n  b:\n    r: a\n    w:\n      ", keys: ["hav", "", "w.tot", "", " > 10"] },
  { script: "a.json", text: '{"nodes": {"a": {"r": {"urls": "orders.csv"}}, "b": {"r": "a", "w": {\n}}}}', keys: ["hav", "", '"w.tot', "", " > 10"] },
]) {
  test(`the text of ${script} completes keys and columns, and the forms follow it`, async ({ page, project }) => {
    project.write(script, text);
    await openDesigner(page, project, script);
    await box(page, "b").click();
    await button(page, script === "a.json" ? "JSON" : "YAML").click();
    await page.getByRole("textbox", { name: "Text of the script" }).press("Control+End");
    if (script === "a.json") await page.keyboard.press("Home");
    for (const typed of keys) {
      if (typed) await page.keyboard.type(typed);
      else await page.getByRole("option", { name: /^(having|w\.total)/ }).click();
    }
    await expect(field(page, "w.having")).toHaveValue("w.total > 10");
    await expect(cells(page, "b")).toHaveCount(2);
    await page.keyboard.type(" + oops");
    await expect(page.locator(".cm-lintRange-error")).toHaveText("oops");
    await expectAccessible(page, script);
  });
}

test("nobody's work is lost: not a newer save, an uploaded file or unsaved changes", async ({ page, project }) => {
  await openDesigner(page, project, "shop.yaml");
  await upload(page, "orders.csv", "id\n1\n");
  await expect(page.getByRole("dialog")).toContainText("There is already a file");
  await expectAccessible(page, "the file picker");
  await page.keyboard.press("Escape");

  await box(page, "report").click();
  await rename(page, "mine");
  await link(page, "Audit").click();
  await button(page, "Stay").click();
  await expect(heading(page)).toHaveText("shop.yaml");

  const theirs = shop.replace("report:", "theirs:");
  project.write("shop.yaml", theirs);
  await button(page, "Save").click();
  await expect(page.getByRole("dialog")).toContainText("Someone has changed shop.yaml");
  await button(page, "Load the file").click();
  await expect(box(page, "theirs")).toBeVisible();
  await button(page, "Undo").click();
  await button(page, "Save as…").click();
  await confirm(page);
  await expect(heading(page)).toHaveText("shop_copy.yaml");
  expect([project.read("shop.yaml"), project.read("shop_copy.yaml")]).toEqual([theirs, shop.replace("report:", "mine:")]);
});

test("each kind in the palette makes a node of that kind, which has a form", async ({ page, project }) => {
  await openDesigner(page, project, "shop.yaml", "admin");
  const palette = page.getByRole("region", { name: "Palette" }).getByRole("group").getByRole("button");
  const catalogue = await page.evaluate(async () => (await (await fetch("/api/scripts/catalogue")).json()) as { kinds: unknown[] });
  await expect(palette).toHaveCount(catalogue.kinds.length);
  for (const kind of await palette.allTextContents()) {
    await box(page, "orders").dispatchEvent("click");
    await button(page, `Add ${kind}`).dispatchEvent("click");
    await expect(box(page, kind.replaceAll(" ", "_")).locator(".kind")).toHaveText(kind);
    await expect(page.getByRole("region", { name: "Node" }).locator("strong").first()).toHaveText(kind);
    await button(page, "Remove the node").dispatchEvent("click");
  }
  await expect(state(page)).toContainText("Saved");
});
