import { expect } from "@playwright/test";
import { button, cells, confirm, link, test } from "./support/fixtures";
import { look } from "./support/look";
import { addOrders, huge, loadMonth, markup } from "./support/orders";

test.beforeEach(async ({ project }) => {
  addOrders(project);
  await loadMonth(project, "2025-01");
  await project.run("publish", "orders.json");
});

test("a viewer tries a query in every format, and its URL gives the same reply", async ({ page, project }) => {
  await project.serve();
  await page.goto(await project.link("vic", "viewer", "/queries/spending"));
  await expect(button(page, "Roll back")).toHaveAccessibleDescription(/needs the operator role/);
  await page.getByLabel("customer").fill("ann");
  await page.getByLabel("top int").fill("many");
  await button(page, "Call").click();
  await expect(page.getByRole("alert")).toContainText("many");
  await page.getByLabel("top int").fill("1");
  await button(page, "Call").click();
  await expect(cells(page, "spending")).toHaveText([huge, "ann", "120.50"]);
  await expect(page.getByRole("region", { name: "Reply" })).toContainText(/code version 1.*orders version 1.*left rows out/);
  await look(page, "query");

  const reply = page.getByRole("group", { name: "The reply" });
  await button(page, "JSON").click();
  await expect(reply).toContainText(`"id":${huge}`);
  await button(page, "XML").click();
  await expect(reply).toContainText('<field name="total">120.50</field>');
  await look(page, "query-xml");
  await button(page, "CSV").click();
  await page.getByLabel("customer").fill(markup);
  await button(page, "Call").click();
  await expect(reply).toContainText(`3,${markup},1.10`);

  const [, url = ""] = /'(.*)'$/.exec(await page.getByText(/^curl -H/).innerText()) ?? [];
  const token = await project.run("token", "create", "app", "--query", "spending");
  expect(await (await fetch(url, { headers: { Authorization: `Bearer ${token}` } })).text()).toContain(`3,${markup},1.10`);
  await page.reload();
  await expect(reply).toContainText(markup);
  await link(page, "Code").click();
  await expect(page.getByRole("group", { name: "The query's code" })).toContainText("params.customer");
  await look(page, "query-code");
});

test("new data is approved as it was shown, and rolled back", async ({ page, project }) => {
  await loadMonth(project, "2025-02");
  await project.serve();
  await page.goto(await project.link("ann", "operator", "/queries"));
  await expect(page.getByRole("row", { name: /^reviewed / })).toContainText(/New data waits.*orders version 1/);
  await look(page, "queries");

  await link(page, "reviewed").click();
  await button(page, "Approve new data").click();
  await look(page, "query-approve");
  await loadMonth(project, "2025-01");
  await expect(page.getByText("Waiting for approval: orders version 3")).toBeVisible();
  await confirm(page, "February is right");
  await expect(page.getByText("serves orders version 2")).toBeVisible();

  await button(page, "Roll back").click();
  await confirm(page);
  await expect(page.getByText("serves orders version 1")).toBeVisible();
  await link(page, "History").click();
  await expect(page.getByRole("row", { name: /Approve/ })).toContainText(/orders version 2.*February is right/);
  await look(page, "query-history");

  await page.goto(`${project.url}/queries/spending`);
  await button(page, "Roll back").click();
  await confirm(page);
  await expect(page.getByText("Rolled back", { exact: true })).toBeVisible();
  await button(page, "Resume").click();
  await confirm(page);
  await expect(page.getByText("serves orders version 3")).toBeVisible();
});
