import { expect } from "@playwright/test";
import { button, confirm, heading, test } from "./support/fixtures";

test("an admin makes a token, whose holder logs in until it is revoked", async ({ page, project, browser }) => {
  await project.serve();
  await page.goto(await project.link("ada", "admin", "/tokens"));
  await expect(heading(page)).toHaveText("Tokens");
  expect(page.url()).toBe(`${project.url}/tokens`);
  await page.getByLabel("Name").fill("vera");
  await button(page, "Create").click();
  const secret = await page.getByRole("definition").first().innerText();

  const other = await browser.newPage();
  await other.goto(`${project.url}/#token=wrong`);
  await expect(other.getByRole("alert")).toContainText("You are not logged in");
  await other.getByLabel("Token").fill(secret);
  await other.keyboard.press("Enter");
  await expect(other.getByText("Nothing has run yet")).toBeVisible();

  await button(page, "Revoke vera").click();
  await confirm(page);
  await expect(heading(other)).toHaveText("Log in to Runnel");
  await other.close();

  await button(page, "Log out").click();
  await expect(heading(page)).toHaveText("Log in to Runnel");
  await page.reload();
  await expect(heading(page)).toHaveText("Log in to Runnel");
});
