import { Combine, Undo2 } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";
import { bodyOf, http } from "../../api/client";
import type { Revision } from "../../api/schema";
import { Action } from "../../components/Action";
import { datasetPath, refOf, runPath } from "../../paths";
import { plural } from "../../text/format";

export function Compact({ dataset }: { dataset: string }) {
  const navigate = useNavigate();
  const [full, setFull] = useState(false);
  const perform = async () => {
    const run = await bodyOf(http.POST("/api/datasets/{dataset}/compact", { params: { path: { dataset }, query: { full } } }));
    await navigate(runPath(refOf(run)));
  };
  return (
    <Action button={{ label: "Compact", icon: Combine }} title={`Compact ${dataset}?`} verb="Compact" perform={perform}>
      <p>A run merges the small parts of each period, with their indexes. No row changes, and readers and writers carry on.</p>
      <label className="row"><input type="checkbox" checked={full} onChange={({ target }) => setFull(target.checked)} />Merge large parts too</label>
    </Action>
  );
}

export function RollBack({ to: { dataset, version, rows }, small }: { to: Revision; small?: boolean }) {
  const navigate = useNavigate();
  const perform = async (comment: string) => {
    await http.POST("/api/datasets/{dataset}/rollback", { params: { path: { dataset } }, body: { version, comment } });
    await navigate(datasetPath(dataset, undefined, "/versions"));
  };
  const button = { label: "Roll back", "aria-label": `Roll back to version ${version}`, icon: Undo2, className: small ? "small" : undefined };
  return (
    <Action button={button} title={`Roll ${dataset} back to version ${version}?`} verb="Roll back" remark="comment" perform={perform}>
      <p>A new version gets the {plural(rows, "row")}, the columns and the cursors of version {version}.</p>
      <p>Incremental sources take their later rows in again, and published queries that follow this dataset switch to it.</p>
    </Action>
  );
}
