import { expect, type Page } from "@playwright/test";

const waiting = "/keyspaces/month_end/runs/6";

interface View {
  path: string;
  /** shows is some text that is there only once the view has its data. */
  shows: string | RegExp;
  /** press names a button that leads to the view. */
  press?: string;
}

/** views lists every view, as `runnel demo` fills it. */
export const views: Record<string, View> = {
  home: { path: "/", shows: /at prices:/ },
  "go-to": { path: "/", press: "Go to…", shows: "keyspace" },
  keyspace: { path: "/keyspaces/month_end", shows: "Nodes by run" },
  run: { path: waiting, shows: "open_items" },
  "run-reused": { path: "/keyspaces/month_end/runs/4", shows: "Reused" },
  "run-failed": { path: "/keyspaces/supplier_prices/runs/2", shows: "price_list" },
  "run-nodes": { path: `${waiting}/nodes`, shows: "Unmatched" },
  timeline: { path: "/keyspaces/shop/runs/5/timeline", shows: "Where the time went" },
  events: { path: "/keyspaces/month_end/runs/3/events", shows: "Rejected journal" },
  script: { path: `${waiting}/script`, shows: "start_policy" },
  rows: { path: `${waiting}/nodes/payments`, shows: "TX-09-0001" },
  "filter-mistake": { path: `${waiting}/nodes/payments?where=r.payd+>+5`, shows: /did you mean/i },
  profile: { path: `${waiting}/nodes/payments/profile`, shows: "Distinct" },
  changes: { path: `${waiting}/nodes/totals/changes`, shows: "Unchanged" },
  checks: { path: `${waiting}/nodes/open_items/checks`, shows: "failing row" },
  rejects: { path: `${waiting}/nodes/bank/tables/bank.rejects`, shows: "storniert" },
  batches: { path: "/keyspaces/supplier_prices/runs/2/nodes/prices/batches", shows: "Attempt 1" },
  rerun: { path: "/keyspaces/supplier_prices/runs/2", press: "Re-run", shows: "What will run" },
  review: { path: `${waiting}/gates/journal`, shows: "Will publish" },
  approve: { path: `${waiting}/gates/journal`, press: "Approve all", shows: "This opens the gate" },
  start: { path: "/start?script=shop.yaml", shows: "The script is valid" },
  "designer-start": { path: "/designer", shows: "month_end.yaml" },
  designer: { path: "/designer?script=month_end.yaml&node=totals", shows: "Whole input" },
  "designer-text": { path: "/designer?script=month_end.yaml&view=text", shows: "url_template" },
  audit: { path: "/audit", shows: "Complete now" },
  tokens: { path: "/tokens", shows: "Revoke" },
  "not-found": { path: "/keyspaces/month_end/runs/99", shows: "Try again" },
};

export async function show(page: Page, origin: string, { path, press, shows }: View) {
  await page.goto(origin + path);
  if (press) await page.getByRole("button", { name: press, exact: true }).click();
  await expect(page.getByText(shows).first()).toBeVisible();
  await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
}
