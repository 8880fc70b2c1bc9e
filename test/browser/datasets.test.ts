import { expect } from "@playwright/test";
import { button, cells, confirm, expectRun, heading, link, test } from "./support/fixtures";
import { look } from "./support/look";
import { addOrders, huge, loadMonth, markup } from "./support/orders";

test("the catalogue traces a dataset to its runs and files, rolls it back and compacts it", async ({ page, project }) => {
  addOrders(project);
  await loadMonth(project, "2025-01");
  await loadMonth(project, "2025-02");
  await project.serve();
  await page.goto(await project.link("ann", "operator", "/datasets"));
  await expect(page.getByRole("row", { name: /^orders 5 / })).toContainText("Set 2025-02 to 2 rows");
  await look(page, "datasets");

  await link(page, "orders").click();
  await expect(page.getByRole("table", { name: "Columns" })).toContainText("totaldecimal2");
  await expect(page.getByRole("region", { name: "Indexes" })).toContainText(/by_customer customer, ?id/);
  await expect(page.getByRole("region", { name: "This version" })).toContainText("in/2025-02.csv");
  await look(page, "dataset");

  await link(page, "Versions").click();
  await expect(page.getByRole("row", { name: /^Version 1 / })).toContainText("in/2025-01.csv");
  await look(page, "dataset-versions");
  await link(page, "Version 1").click();
  await expect(page.getByText("This is an earlier version.")).toBeVisible();
  await link(page, "Rows").click();
  await expect(cells(page, "orders")).toHaveText([huge, "ann", "120.50", "2", "ann", "8.00", "3", markup, "1.10"]);
  await expect(page.locator("a[download]").first()).toHaveAttribute("href", /version=1/);
  await look(page, "dataset-rows");

  await button(page, "Roll back to version 1").click();
  await confirm(page, "February was wrong");
  await expect(page.getByRole("row", { name: /^Version 3 / })).toContainText(/Rolled back to version 1.*February was wrong/);
  await expect(page.locator(".facts")).toContainText("3 rows");
  await link(page, "orders run 2").click();
  await expect(heading(page)).toHaveText("keep");

  await page.goBack();
  await button(page, "Compact").click();
  await confirm(page);
  await expectRun(page, 1, "Succeeded");

  await page.goto(await project.link("vic", "viewer", "/datasets/orders/versions"));
  await expect(button(page, "Compact")).toHaveAccessibleDescription(/needs the operator role/);
  await expect(button(page, "Roll back to version 2")).toBeDisabled();
});
