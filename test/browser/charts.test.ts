import { appendFileSync, cpSync } from "node:fs";
import { join } from "node:path";
import { expect, type Page } from "@playwright/test";
import { button, link, test } from "./support/fixtures";
import { look } from "./support/look";
import type { Project } from "./support/project";

const run = "/keyspaces/script/runs/1";

/** runExample runs one of the examples, with some more nodes, up to its gate, and opens the review. */
async function runExample(page: Page, project: Project, example: string, nodes: Record<string, object> = {}) {
  cpSync(join(import.meta.dirname, "../../examples", example), project.folder, { recursive: true, filter: (path) => !path.endsWith(".runnel") });
  for (const [name, node] of Object.entries(nodes)) appendFileSync(join(project.folder, "script.yaml"), `  ${name}: ${JSON.stringify(node)}\n`);
  await project.run("run", "script.yaml", "--keyspace", "script");
  await project.serve();
  await page.goto(await project.link("vic", "viewer", `${run}/gates/approved`));
}

const table = (page: Page, name: string) => page.getByRole("table", { name, exact: true });
const column = (page: Page, name: string, position: number) => table(page, name).locator(`tbody tr > :nth-child(${position})`);
const sum = (texts: string[]) => texts.reduce((total, text) => total + Number(text.replaceAll(",", "")), 0);

test("models and their evaluation are drawn, at a gate too", async ({ page, project }) => {
  await runExample(page, project, "churn", {
    segments: { r: "history", p: { k_means: { features: ["months", "complaints"], clusters: 4 } } },
    deep: { r: "history", p: { decision_tree: { target: "churned", features: ["plan", "months", "complaints", "autopay"], max_depth: 5 } } },
    fees: { r: "history", p: { linear_regression: { target: "fee", features: ["plan", "months"] } } },
    guessed: { r: "history", p: { score: "fees" } },
    errors: { r: "guessed", p: { evaluate: { actual: "fee", predicted: "prediction" } } },
  });
  const charts = (node: string) => page.goto(`${project.url}${run}/nodes/${node}/charts`);
  await expect(page.getByRole("region", { name: "model", exact: true })).toContainText(/Logistic regression.*predicts churned.*plan is monthly/);
  await expect(page.getByRole("group", { name: "Decision tree", exact: true })).toContainText("All rows");
  await expect(page.getByRole("region", { name: "Dataset of keep" })).toBeVisible();
  await look(page, "review-model");

  await page.goto(`${project.url}${run}/nodes/model`);
  await link(page, "Charts").click();
  await expect(table(page, "Coefficients").getByRole("row", { name: /^months -0\./ }).locator("svg")).toHaveAttribute("data-tone", "warn");
  await look(page, "coefficients");

  await charts("quality");
  await expect(page.getByRole("img", { name: "ROC curve" })).toBeVisible();
  await expect(table(page, "Confusion matrix").locator("td strong")).toHaveCount(4);
  const counts = await table(page, "Confusion matrix").locator("td strong").allInnerTexts();
  await expect(page.getByText(`${sum([counts[0] ?? "", counts[3] ?? ""])} of ${sum(counts)} rows were predicted rightly`)).toBeVisible();
  await look(page, "classification");
  await button(page, "Table").click();
  await expect(column(page, "ROC curve", 2).first()).toHaveText("0");

  await charts("errors");
  await expect(page.getByRole("img", { name: "Residuals by predicted value" }).locator("circle").nth(500)).toBeAttached();
  await look(page, "residuals");

  await charts("segments");
  await expect(column(page, "Cluster sizes", 3)).toHaveCount(4);
  expect(sum(await column(page, "Cluster sizes", 3).allInnerTexts())).toBe(project.read("in/history.csv").trim().split("\n").length - 1);
  await look(page, "clusters");

  await charts("deep");
  await expect(page.getByText("All rows")).toBeVisible();
  await look(page, "tree");
  await page.getByRole("button", { name: /^Follow / }).first().press("Enter");
  await expect(page.getByText("All rows")).toHaveCount(0);
  await button(page, "Back towards the root").click();
  await expect(page.getByText("All rows")).toBeVisible();

  await charts("history");
  await expect(page.getByText("This node has nothing to draw")).toBeVisible();
  await expect(link(page, "Charts")).toHaveCount(0);
});

test("a pair's score is explained by the weights, and entities are counted", async ({ page, project }) => {
  await runExample(page, project, "customers");
  const prior = table(page, "Match weights").getByRole("row", { name: /^\(prior\)/ }).locator(".number").first();
  const pairs = page.getByRole("list", { name: "Pairs" }).getByRole("button");
  await pairs.nth(1).click();
  const [left = ""] = (await pairs.nth(1).innerText()).split(" ");
  await expect(table(page, "The pair's score").getByRole("columnheader").nth(1)).toHaveText(left);
  await expect(prior).toHaveText(/^-\d/);
  await expect(column(page, "The pair's score", 6).first()).toHaveText(await prior.innerText());
  await look(page, "review-pairs");

  await page.goto(`${project.url}${run}/nodes/pairs/charts`);
  const all = page.getByRole("region", { name: "Pairs, field by field" }).first();
  await all.getByRole("button", { name: "Next page" }).click();
  await expect(all).toContainText("11–20 of");
  await look(page, "pairs");

  await page.goto(`${project.url}${run}/nodes/customers/charts`);
  await expect(column(page, "Entity sizes", 1).first()).toHaveText("1");
  await expect(page.getByText(`${sum(await column(page, "Entity sizes", 3).allInnerTexts())} entities from`)).toBeVisible();
  await look(page, "entities");
});
