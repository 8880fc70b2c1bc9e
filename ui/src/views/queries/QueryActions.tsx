import { BadgeCheck, StepForward, Undo2 } from "lucide-react";
import { useState } from "react";
import { http } from "../../api/client";
import type { QueryStatus } from "../../api/schema";
import { Action, ConfirmationForm, DialogButton } from "../../components/Action";
import { Choice } from "../../components/Choice";
import { Table } from "../../components/Table";
import { newerData } from "./Versions";

export function QueryActions({ status }: { status: QueryStatus }) {
  const { name, approval, state } = status;
  const refusal = Object.keys(newerData(status)).length ? undefined : "It serves the newest data already.";
  return (
    <>
      <DialogButton button={{ label: "Roll back", icon: Undo2 }}><RollbackForm status={status} /></DialogButton>
      {approval && <DialogButton button={{ label: "Approve new data", icon: BadgeCheck, className: "primary", refusal }}><ApprovalForm status={status} /></DialogButton>}
      {!approval && state === "rolled_back" && (
        <Action
          button={{ label: "Resume", icon: StepForward, className: "primary" }} title={`Resume ${name}?`} verb="Resume"
          perform={() => http.POST("/api/queries/{name}/resume", { params: { path: { name } } })}
        >
          <p>It serves the newest data again, and follows it from then on.</p>
        </Action>
      )}
    </>
  );
}

function ApprovalForm({ status }: { status: QueryStatus }) {
  // What is approved is what the dialog opened with, whatever is appended meanwhile.
  const [data] = useState(() => newerData(status));
  const perform = (comment: string) => http.POST("/api/queries/{name}/approve", { params: { path: { name: status.name } }, body: { data, comment } });
  return (
    <ConfirmationForm title={`Serve new data from ${status.name}?`} verb="Approve" remark="comment" perform={perform}>
      <div className="card">
        <Table label="Versions to serve" headings={["Dataset", { figure: "Version served" }, { figure: "Version to serve" }]}>
          {Object.entries(data).map(([dataset, version]) => (
            <tr key={dataset}><th scope="row">{dataset}</th><td className="number">{status.data[dataset]}</td><td className="number"><strong>{version}</strong></td></tr>
          ))}
        </Table>
      </div>
    </ConfirmationForm>
  );
}

function RollbackForm({ status: { name, code, approval } }: { status: QueryStatus }) {
  const [part, setPart] = useState<"data" | "code">("data");
  const perform = (comment: string) =>
    http.POST("/api/queries/{name}/rollback", { params: { path: { name } }, body: { comment, code: part === "code" ? 0 : undefined } });
  const effects = {
    code: `It serves the code from before version ${code}, until the next publication.`,
    data: approval ? "It serves the data that was approved before, until the next approval." : "It serves the data from before its last change of rows, until it is resumed.",
  };
  return (
    <ConfirmationForm title={`Roll ${name} back?`} verb={`Roll back the ${part}`} remark="comment" perform={perform}>
      <div><Choice label="What to roll back" value={part} onChange={setPart} options={[{ value: "data", label: "Data" }, { value: "code", label: "Code" }]} /></div>
      <p>{effects[part]} No dataset changes.</p>
    </ConfirmationForm>
  );
}
