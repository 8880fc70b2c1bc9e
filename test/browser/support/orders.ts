import type { Project } from "./project";

/** markup is a value that must stay text wherever it is shown. */
export const markup = "<img src=x onerror=alert(1)>";
/** huge is an id that a JavaScript number would round. */
export const huge = "9007199254740993";

/** addOrders writes a script that keeps a month's orders in a dataset and declares two queries on it. */
export function addOrders(project: Project) {
  project.write("in/2025-01.csv", `id,customer,total\n${huge},ann,120.50\n2,ann,8.00\n3,${markup},1.10\n`);
  project.write("in/2025-02.csv", "id,customer,total\n4,ann,30.00\n5,bob,45.25\n");
  const spending = {
    desc: "A customer's orders, largest first.",
    params: { customer: { type: "string", doc: "As in the orders." }, top: 10, large: { type: "bool", default: false } },
    r: { dataset: "orders", key: "params.customer" },
    filter: "!params.large || r.total > 100",
    w: { top: { order: "total(desc)", limit: "params.top" } },
  };
  project.write("orders.json", {
    params: { period: { default: "2025-01" } },
    nodes: {
      read: { r: { urls: ["in/{period}.csv"], columns: { id: "int", customer: "string", total: "decimal2" } } },
      keep: { r: "read", w: { dataset: { name: "orders", period: "{period}", indexes: { by_customer: ["customer", "id"] } } } },
    },
    queries: { spending, reviewed: { ...spending, desc: "The same, from approved data.", new_data: "approve" } },
  });
}

export const loadMonth = (project: Project, period: string) => project.run("run", "orders.json", "--set", `period=${period}`);
