import "./start.css";
import { FileCode2 } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import type { ScriptList } from "../../api/schema";

/** ScriptLinks lists the scripts under the roots, each as a link. */
export function ScriptLinks({ list, to, current }: { list: ScriptList; to: (path: string) => string; current?: string }) {
  const [search, setSearch] = useState("");
  const found = list.scripts.filter(({ path }) => path.toLowerCase().includes(search.toLowerCase()));
  return (
    <nav aria-label="Script files" className="scripts">
      <input type="search" aria-label="Find a script" placeholder="Find a script" value={search} onChange={(event) => setSearch(event.target.value)} />
      {found.map(({ path }) => <Link key={path} className="row wrap" to={to(path)} aria-current={path === current || undefined}><FileCode2 />{path}</Link>)}
      {found.length === 0 && <p className="quiet">{search ? "No script has that name." : "There are no scripts yet."}</p>}
      {list.truncated && <p className="quiet small">The roots hold too many files to list them all.</p>}
    </nav>
  );
}
