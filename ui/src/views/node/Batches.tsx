import { keepPreviousData } from "@tanstack/react-query";
import { Layers } from "lucide-react";
import { api } from "../../api/client";
import { Choice } from "../../components/Choice";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { Pager } from "../../components/Pager";
import { Table } from "../../components/Table";
import { useQueryString, wholeNumber } from "../../components/useQueryString";
import { count } from "../../text/format";
import { useRun } from "../run/useRun";
import { BatchRow } from "./BatchRow";
import { useNode } from "./NodeTabs";

const pageSize = 50;
const states = ["failed", "running", "succeeded"] as const;

export function Batches() {
  const node = useNode();
  const { run, path: inRun } = useRun();
  const path = { ...inRun, node: node.name };
  const [read, change] = useQueryString();
  const live = { refetchInterval: run.state === "running" && 1000, placeholderData: keepPreviousData };
  const stages = api.useQuery("get", "/api/keyspaces/{keyspace}/runs/{run}/nodes/{node}", { params: { path } }, live).data?.stages ?? [];

  const stage = wholeNumber(read("stage"));
  const total = (what: "batches" | (typeof states)[number]) =>
    stages.reduce((sum, each, position) => sum + (stage === undefined || stage === position ? each[what] : 0), 0);
  // A failure must not hide on a later page.
  const shown = read("state") || (total("failed") > 0 && total("batches") > pageSize ? "failed" : "all");
  const query = { stage, state: states.find((state) => state === shown), offset: wholeNumber(read("offset")) ?? 0, limit: pageSize };
  const page = api.useQuery("get", "/api/keyspaces/{keyspace}/runs/{run}/nodes/{node}/batches", { params: { path, query } }, live);

  const stateOptions = [{ value: "all", label: `All ${count(total("batches"))}` }, ...states.map((value) => ({ value, label: `${count(total(value))} ${value}` }))];
  const stageOptions = [{ value: "", label: "All stages" }, ...stages.map(({ name }, position) => ({ value: String(position), label: name }))];
  return (
    <div className="card batches">
      <div className="toolbar">
        <Choice label="State" value={shown} options={stateOptions} onChange={(state) => change({ state, offset: "" })} />
        {stages.length > 1 && <Choice label="Stage" value={read("stage")} options={stageOptions} onChange={(position) => change({ stage: position, offset: "" })} />}
      </div>
      <Loaded query={page}>
        {({ batches, total: found }) => (
          <>
            {batches.length === 0 ? <Empty icon={Layers} title={node.batches ? "No batch is in that state" : "This node has no batches"} /> : (
              <Table label="Batches" headings={["Batch", "Input", "Daemon", { figure: "Read" }, { figure: "Written" }, { figure: "Took" }, { unseen: "Actions" }]}>
                {batches.map((batch) => <BatchRow key={`${batch.stage}/${batch.index}`} node={node.name} batch={batch} stages={stages} />)}
              </Table>
            )}
            <Pager offset={query.offset} size={pageSize} total={found} onChange={(offset) => change({ offset })} />
          </>
        )}
      </Loaded>
    </div>
  );
}
