import { Link } from "react-router";
import type { DatasetOperation, Revision, Writer } from "../../api/schema";
import { Rooted } from "../../components/Rooted";
import { nodePath } from "../../paths";
import { count, plural } from "../../text/format";

/** Change says what made a version. */
export function Change({ revision: { operation, added, period, restores } }: { revision: Revision }) {
  const rows = plural(added, "row");
  const texts: Record<DatasetOperation, string> = {
    append: `Appended ${rows}${period ? ` to ${period}` : ""}`,
    replace: period ? `Set ${period} to ${rows}` : `Replaced all with ${rows}`,
    correct: `Corrected an append, with ${rows}`,
    compact: "Compacted",
    rollback: `Rolled back to version ${restores ?? ""}`,
    drop: "Dropped",
  };
  return texts[operation];
}

/** WrittenBy leads to the node that wrote a version, or names the person. */
export function WrittenBy({ writer: { keyspace, run, node, user, comment } }: { writer: Writer }) {
  if (keyspace && run && node) return <Link className="inline" to={nodePath({ keyspace, run }, node)}>{keyspace} run {run}</Link>;
  return <span>{user}{comment && <span className="quiet"> “{comment}”</span>}</span>;
}

/** Sources lists the files behind a version, folded if there are several. */
export function Sources({ writer: { sources = [], more_sources: more = 0 } }: { writer: Writer }) {
  const list = (
    <ul className="mono wrap">
      {sources.map((source) => <li key={source}><Rooted text={source} /></li>)}
      {more > 0 && <li className="quiet">and {count(more)} more</li>}
    </ul>
  );
  return sources.length > 2 ? <details><summary>{plural(sources.length + more, "source")}</summary>{list}</details> : list;
}
