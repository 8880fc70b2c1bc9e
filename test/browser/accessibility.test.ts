import { expect } from "@playwright/test";
import { expectAccessible } from "./support/axe";
import { button, heading, test } from "./support/fixtures";
import { show, views } from "./support/views";

test("axe finds nothing serious in any view, light or dark", async ({ page, demo }) => {
  test.slow();
  await page.goto(demo.url);
  await expect(heading(page)).toHaveText("Log in to Runnel");
  await expectAccessible(page, "login");
  await page.goto(demo.link);
  await expect(heading(page)).toHaveText("Home");
  for (const [name, view] of Object.entries(views)) {
    await show(page, demo.url, view);
    await expectAccessible(page, name);
  }
});

test("the keyboard reaches a keyspace, and a dialog gives the focus back", async ({ page, demo }) => {
  await page.goto(demo.link);
  await expect(heading(page)).toHaveText("Home");
  await page.keyboard.press("/");
  await page.getByRole("combobox").pressSequentially("month run 6");
  await expect(page.getByRole("option")).toHaveCount(1);
  await page.keyboard.press("Enter");
  await expect(heading(page)).toHaveText("Run 6");

  await button(page, "Re-run").press("Enter");
  await expect(page.getByRole("dialog")).toContainText("What will run");
  await page.keyboard.press("Escape");
  await expect(button(page, "Re-run")).toBeFocused();
});

test("a chosen theme outlasts a reload", async ({ page, demo }) => {
  await page.goto(demo.link);
  await button(page, "Use the dark theme").click();
  await page.reload();
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
});
