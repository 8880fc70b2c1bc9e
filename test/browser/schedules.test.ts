import { expect } from "@playwright/test";
import { button, confirm, expectRun, link, test } from "./support/fixtures";
import { look } from "./support/look";
import { addOrders } from "./support/orders";

test("a schedule is paused, backfilled by its plan and resumed", async ({ page, project }) => {
  addOrders(project);
  await project.run("schedule", "add", "monthly", "orders.json", "--cron", "@monthly", "--zone", "Europe/Berlin");
  await project.serve();
  await page.goto(await project.link("ann", "operator", "/schedules/monthly"));
  await button(page, "Pause").click();
  await confirm(page, "Year end");
  await expect(page.getByText("“Year end”")).toBeVisible();

  await button(page, "Backfill").click();
  await page.getByLabel("From", { exact: true }).fill("soon");
  await expect(page.getByRole("alert")).toContainText("soon");
  await expect(button(page, "Start the backfill")).toBeDisabled();
  await page.getByLabel("From", { exact: true }).fill("2025-01");
  await page.getByLabel("To", { exact: true }).fill("2025-03");
  await expect(page.getByRole("region", { name: "What will run" }).getByRole("listitem")).toHaveText(["2025-01", "2025-02", "2025-03"]);
  await look(page, "backfill");
  await confirm(page);
  await expect(page.getByRole("row", { name: /^2025-03 / })).toContainText(/Failed.*2025-03\.csv/);
  await expect(page.getByRole("row", { name: /^2025-01 / })).toContainText(/Succeeded.*Run 1.*backfill/);
  await expect(page.getByText("2 of 3 periods succeeded")).toBeVisible();
  await look(page, "schedule");

  await button(page, "Resume").click();
  await confirm(page);
  await expect(button(page, "Pause")).toBeVisible();
  await link(page, "Schedules").first().click();
  await expect(page.getByRole("row", { name: /^monthly / })).toContainText(/Active.*in Europe\/Berlin.*Failed/);
  await look(page, "schedules");

  await page.goto(await project.link("vic", "viewer", "/schedules/monthly"));
  for (const name of ["Pause", "Backfill", "Run now"]) await expect(button(page, name)).toHaveAccessibleDescription(/needs the operator role/);
});

test("a tick with nothing new says so, and a run can be started by hand", async ({ page, project }) => {
  project.write("prices.csv", "price\n1\n");
  project.write("prices.json", { nodes: { prices: { r: { urls: ["prices.csv"], columns: { price: "int" } } } } });
  await project.run("schedule", "add", "often", "prices.json", "--every", "1s");
  await project.serve();
  await page.goto(await project.link("ann", "operator", "/schedules/often"));
  await expect(page.getByRole("row", { name: "Nothing new" }).first()).toContainText("None");
  await look(page, "schedule-idle");
  await button(page, "Run now").click();
  await confirm(page);
  await expectRun(page, 2, "Succeeded");
});
