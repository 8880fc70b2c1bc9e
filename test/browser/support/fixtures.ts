import { test as base, expect, type Page } from "@playwright/test";
import { Project } from "./project";

interface Fixtures {
  /** project is empty, and has no server yet. */
  project: Project;
}

interface Shared {
  /** demo is a `runnel demo` that tests only read. */
  demo: { url: string; link: string };
}

/** Every test also fails if a page calls another origin, breaks the content security policy or throws. */
export const test = base.extend<Fixtures, Shared>({
  context: async ({ context }, use) => {
    const [origins, faults] = [new Set<string>(), [] as string[]];
    context.on("request", (request) => origins.add(new URL(request.url()).origin));
    context.on("weberror", (error) => faults.push(error.error().message));
    context.on("console", (message) => {
      if (/Content.Security.Policy/i.test(message.text())) faults.push(message.text());
    });
    await use(context);
    expect(faults).toEqual([]);
    expect(origins.size, [...origins].join(" ")).toBeLessThanOrEqual(1);
  },
  // eslint-disable-next-line no-empty-pattern -- Playwright reads the pattern to see what a fixture needs.
  project: async ({}, use) => {
    const project = new Project();
    await use(project);
    await project.close();
  },
  demo: [
    // eslint-disable-next-line no-empty-pattern -- As above.
    async ({}, use) => {
      const project = new Project();
      try {
        const link = await project.demo();
        await use({ link, url: project.url });
      } finally {
        await project.close();
      }
    },
    { scope: "worker" },
  ],
});

export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
export const link = (page: Page, name: string | RegExp) => page.getByRole("link", { name, exact: true });
export const heading = (page: Page) => page.getByRole("heading", { level: 1 });

/** confirm presses the open dialog's main button, after filling in its remark. */
export async function confirm(page: Page, remark?: string) {
  const dialog = page.getByRole("dialog");
  if (remark) await dialog.getByLabel(/^(Comment|Reason)$/).fill(remark);
  await dialog.locator("button[type=submit]").click();
}

export async function expectRun(page: Page, number: number, state: string) {
  await expect(heading(page)).toHaveText(`Run ${number}`);
  await expect(page.getByRole("status", { name: "State of the run" })).toHaveText(state);
}

/** cells returns the text of a stored table's cells, row by row. */
export const cells = (page: Page, table: string) => page.getByRole("table", { name: `Rows of ${table}` }).locator("tbody td:not(:last-child)");
