import { expect, type Page } from "@playwright/test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { button, cells, confirm, expectRun, heading, link, test } from "./support/fixtures";
import { paymentsGate, runPayments, writePayments } from "./support/payments";
import type { Project } from "./support/project";

/** correctAndApprove goes from starting a script to its published file, by way of a rejection. */
async function correctAndApprove(page: Page, project: Project, name: string) {
  writePayments(project);
  await project.serve();
  await page.goto(await project.link(name, "operator"));

  await test.step("start", async () => {
    await link(page, "Start a run").click();
    await link(page, "payments.json").click();
    await page.getByLabel("period").fill("may");
    await page.getByLabel("least").fill("many");
    await expect(page.getByRole("alert")).toContainText("least");
    await page.getByLabel("least").fill("1");
    await page.getByLabel("Keyspace").fill(name);
    await expect(page.getByText("The script is valid")).toBeVisible();
    await button(page, "Start").click();
    await expectRun(page, 1, "Waiting for approval");
  });

  await test.step("inspect", async () => {
    await page.getByRole("link", { name: /payments.*3 rows/ }).click();
    await expect(cells(page, "payments")).toHaveText(["1", "10.50", "2", "20.00", "3", "3000.00"]);
    await link(page, /^Rejects/).click();
    await expect(page.getByRole("table")).toContainText("n/a");
    await link(page, "Run 1").click();
    await link(page, "Review").click();
    await expect(page.getByRole("region", { name: "Checks" })).toContainText("See 1 failing row");
    await expect(page.getByRole("region", { name: "Will publish may.csv" })).toContainText("3,3000.00");
  });

  await test.step("approve one batch, and reject the other", async () => {
    await page.getByRole("button", { name: "Approve north.csv" }).click();
    await confirm(page);
    await expect(page.getByText("1 of 2 approved")).toBeVisible();
    await page.getByRole("button", { name: "Reject south.csv" }).click();
    await confirm(page, "3000 should be 30");
    await expect(page.getByRole("alert")).toContainText("3000 should be 30");
    await expect(button(page, "Approve all")).toBeDisabled();
  });

  await test.step("re-run the corrected batch", async () => {
    project.write("in/south.csv", "id,amount\n3,30.00\n4,40.00\n");
    await page.getByRole("button", { name: "Re-run south.csv" }).click();
    await expect(page.getByRole("region", { name: "What will run" })).toContainText(/1 batch \(south.csv.*and keeps/);
    await confirm(page);
    await expectRun(page, 2, "Waiting for approval");
    await expect(page.getByRole("link", { name: /payments.*4 rows.*Reused/ })).toBeVisible();
    expect(existsSync(join(project.folder, "out/may.csv"))).toBe(false);
  });

  await test.step("approve, and see the output", async () => {
    await link(page, "Review").click();
    await expect(page.getByRole("row", { name: /north.csv/ })).toContainText("in run 1");
    await button(page, "Approve all").click();
    await confirm(page, "Right now");
    await expectRun(page, 3, "Succeeded");
    await expect(page.getByRole("list", { name: "Published files" })).toContainText("may.csv 4 rows");
    expect(project.read("out/may.csv")).toBe("id,amount\n1,10.50\n2,20.00\n3,30.00\n4,40.00\n");
    await link(page, "Audit").click();
    await expect(page.getByRole("row", { name: /Right now/ }).first()).toContainText(name);
  });
}

test("an operator rejects a batch, corrects it and approves", ({ page, project }) => correctAndApprove(page, project, "olga"));

test("the same on Cassandra and RabbitMQ", async ({ page, project }) => {
  const { RUNNEL_TEST_STORE: store, RUNNEL_TEST_QUEUE: queue, RUNNEL_TEST_REQUIRE: required } = process.env;
  test.skip(!required && !(store && queue), "It needs RUNNEL_TEST_STORE and RUNNEL_TEST_QUEUE: see test/services.");
  project.env.RUNNEL_STORE = new URL("/browser_tests", store).href;
  project.env.RUNNEL_QUEUE = new URL("?queue=browser_tests", queue).href;
  const name = `olga_${Date.now()}`; // The store outlives the test.
  project.start("daemon", "--log-level", "warn");
  await correctAndApprove(page, project, name);
  await project.run("drop", "--keyspace", name);
  await project.run("token", "revoke", name);
});

test.describe("at a gate", () => {
  test.beforeEach(async ({ project }) => {
    writePayments(project, { not_by: "starter" });
    await runPayments(project);
    await project.serve();
  });

  test("a check leads to the rows that fail it, and no others", async ({ page, project }) => {
    await page.goto(await project.link("olga", "operator", paymentsGate));
    await link(page, "See 1 failing row").click();
    await expect(page.getByRole("table", { name: "Rows of payments.failing" })).toContainText("3000.00");
    await expect(page.getByText("10.50")).toBeHidden();
  });

  test("a follow-up can be re-run as the form stands", async ({ page, project }) => {
    await page.goto(await project.link("olga", "operator", paymentsGate));
    await button(page, "Approve all").click();
    await confirm(page);
    await expectRun(page, 2, "Succeeded");
    await button(page, "Re-run").click();
    await confirm(page);
    await expectRun(page, 3, "Succeeded");
  });

  test("a page that a re-run has overtaken cannot approve", async ({ page, project }) => {
    await page.goto(await project.link("olga", "operator", paymentsGate));
    await button(page, "Approve all").click();
    project.write("in/north.csv", "id,amount\n1,99.00\n");
    await project.run("rerun", "1", "--changed", "--keyspace", "pay");
    await confirm(page);
    await expect(page.getByRole("dialog").getByRole("alert")).toContainText(/Nothing was changed.*is not open.*run 2/);
    await button(page, "Cancel").click();
    await expect(page.getByText("Run 2 has taken this run's place")).toBeVisible();
    await expect(button(page, "Approve all")).toBeDisabled();
    expect(existsSync(join(project.folder, "out/may.csv"))).toBe(false);
  });

  test("a page cannot approve other rows under the same run number", async ({ page, project }) => {
    // Without its stream, the page cannot know that it is stale.
    await page.route("**/stream", (route) => route.fulfill({ contentType: "text/event-stream", body: "" }));
    await page.goto(await project.link("olga", "operator", paymentsGate));
    await expect(cells(page, "payments").nth(1)).toHaveText("10.50");
    let release = () => undefined as unknown;
    const held = new Promise((resolve) => (release = () => resolve(undefined)));
    await page.route("**/api/**", (route) => held.then(() => route.fallback()));
    await project.run("drop", "--keyspace", "pay");
    project.write("in/north.csv", "id,amount\n1,99.00\n");
    await runPayments(project);
    release();
    await button(page, "Approve all").click();
    await confirm(page);
    await expect(page.getByRole("dialog").getByRole("alert")).toContainText("other content than was reviewed");
    await button(page, "Cancel").click();
    await button(page, "Review the new data").click();
    await expect(cells(page, "payments").nth(1)).toHaveText("99.00");
  });

  test("a viewer is told why they cannot approve, and the server agrees", async ({ page, project }) => {
    await page.goto(await project.link("vera", "viewer", paymentsGate));
    for (const name of ["Approve all", "Reject", "Re-run"]) {
      await expect(button(page, name)).toBeDisabled();
      await expect(button(page, name)).toHaveAccessibleDescription(/needs the operator role/);
    }
    const status = await page.evaluate(async (gate) => {
      const { digest } = (await (await fetch(gate)).json()) as { digest: string };
      return (await fetch(`${gate}/approve`, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify({ digest, all: true }) })).status;
    }, `/api${paymentsGate}`);
    expect(status).toBe(403);
    await link(page, "Start a run").click();
    await expect(page.getByText("You cannot start runs")).toBeVisible();
  });

  test("whoever started the run is told that someone else must approve", async ({ page, project }) => {
    await page.goto(await project.link("starter", "admin", paymentsGate));
    await expect(heading(page)).toHaveText("Review publish");
    await expect(button(page, "Approve all")).toHaveAccessibleDescription(/someone else must approve/);
    await expect(button(page, "Reject")).toBeEnabled();
  });
});
