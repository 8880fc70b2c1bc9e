import type { Project } from "./project";

/** writePayments writes a script that reads two files, a batch each, and publishes them behind a gate. */
export function writePayments(project: Project, review: object = {}) {
  project.write("in/north.csv", "id,amount\n1,10.50\n2,20.00\n");
  project.write("in/south.csv", "id,amount\n3,3000.00\n4,n/a\n");
  project.write("payments.json", {
    params: { period: { type: "string", doc: "The month to publish." }, least: { type: "int", default: 1 } },
    nodes: {
      payments: {
        r: { urls: ["in/*.csv"], rejects: { max: 1 }, columns: { id: "int", amount: "decimal2" } },
        w: { having: "w.id >= {least}" },
        checks: [{ name: "Amounts are small", assert: "w.amount < 100", else: "warn" }, { unique: ["id"] }],
      },
      publish: { start_policy: "manual", review, r: "payments", w: { url_template: "out/{period}.csv" } },
    },
  });
}

export const runPayments = (project: Project) => project.run("run", "payments.json", "--keyspace", "pay", "--set", "period=may");

export const paymentsGate = "/keyspaces/pay/runs/1/gates/publish";
