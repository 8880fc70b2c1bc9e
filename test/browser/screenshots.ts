// Saves a picture of every view in both themes, in test-results/screenshots or $SCREENSHOTS.
import { expect } from "@playwright/test";
import { heading, test } from "./support/fixtures";
import { show, views } from "./support/views";

const folder = process.env.SCREENSHOTS ?? "test-results/screenshots";

test("every view", async ({ page, demo }) => {
  const save = async (name: string) => {
    for (const colorScheme of ["light", "dark"] as const) {
      await page.emulateMedia({ colorScheme });
      await expect(page.locator("html")).toHaveAttribute("data-theme", colorScheme);
      await page.screenshot({ path: `${folder}/${name}-${colorScheme}.png`, fullPage: name === "review" });
    }
  };
  await page.goto(demo.url);
  await expect(heading(page)).toHaveText("Log in to Runnel");
  await save("login");
  await page.goto(demo.link);
  await expect(heading(page)).toHaveText("Home");
  for (const [name, view] of Object.entries(views)) {
    await show(page, demo.url, view);
    await save(name);
  }
});
