import { expect, type Page } from "@playwright/test";
import { expectAccessible } from "./axe";

/** look has axe check a view that the demo lacks, once it has loaded. With $SCREENSHOTS it also saves its picture there, in both themes. */
export async function look(page: Page, view: string) {
  await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
  await expectAccessible(page, view);
  const folder = process.env.SCREENSHOTS;
  for (const colorScheme of folder ? (["dark", "light"] as const) : []) {
    await page.emulateMedia({ colorScheme });
    await expect(page.locator("html")).toHaveAttribute("data-theme", colorScheme);
    await page.screenshot({ path: `${folder ?? ""}/${view}-${colorScheme}.png`, fullPage: true });
  }
}
