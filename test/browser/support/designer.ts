import { expect, type Page } from "@playwright/test";
import { button, heading } from "./fixtures";
import type { Project } from "./project";

/** openDesigner starts a server, logs in and opens a script, which need not exist. */
export async function openDesigner(page: Page, project: Project, script: string, role: "operator" | "admin" = "operator") {
  await project.serve();
  await page.goto(await project.link(role, role, `/designer?script=${script}`));
  await expect(heading(page)).toHaveText(script);
}

export const box = (page: Page, name: string) => page.locator(`[data-node="${name}"] .graph-box`);
/** field finds a control by the keys that lead to it, as in w.having. */
export const field = (page: Page, label: string) => page.getByLabel(label, { exact: true });
export const state = (page: Page) => page.getByRole("status", { name: "State of the script" });
export const results = (page: Page) => page.getByRole("region", { name: "Results" });

export async function save(page: Page) {
  await Promise.all([page.waitForResponse((reply) => reply.url().endsWith("/api/scripts/file") && reply.ok()), button(page, "Save").click()]);
  await expect(state(page)).toContainText("Saved");
}

export async function upload(page: Page, name: string, content: string) {
  await button(page, "Add a file…").click();
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(page, "Upload…").click()]);
  await chooser.setFiles({ name, mimeType: "text/csv", buffer: Buffer.from(content) });
}

export async function rename(page: Page, name: string) {
  await field(page, "Name of the node").fill(name);
  await page.keyboard.press("Enter");
  await expect(box(page, name)).toHaveAttribute("aria-pressed", "true");
}

/** addNode adds a node from the palette, after the selected one. */
export async function addNode(page: Page, kind: string, name: string) {
  await button(page, `Add ${kind}`).click();
  await rename(page, name);
}

/** addItem appends to a list, whose new item then has the focus. */
export async function addItem(page: Page, list: string, text: string) {
  await button(page, `Add to ${list}`).click();
  await page.keyboard.type(text);
}
