import type { ReactNode } from "react";
import { Link } from "react-router";
import { Loaded } from "./Loaded";

export interface Crumb {
  label: string;
  to: string;
}

interface Props {
  title: string;
  /** crumbs are the pages between Home and this one. */
  crumbs?: Crumb[];
  badges?: ReactNode;
  /** facts is a line of small elements under the title. */
  facts?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, crumbs, badges, facts, actions, children }: Props) {
  return (
    <div className="page">
      <title>{[title, ...(crumbs ?? []).map((crumb) => crumb.label).reverse(), "Runnel"].join(" · ")}</title>
      <header>
        <div className="grow stack">
          {crumbs && (
            <nav className="crumbs" aria-label="Breadcrumb">
              <ol>
                {[{ label: "Home", to: "/" }, ...crumbs].map(({ label, to }) => (
                  <li key={to}><Link to={to}>{label}</Link></li>
                ))}
              </ol>
            </nav>
          )}
          <div className="row wraps">
            <h1>{title}</h1>
            {badges}
          </div>
          {facts && <div className="facts">{facts}</div>}
        </div>
        <div className="row wraps">{actions}</div>
      </header>
      {children}
    </div>
  );
}

/** PendingPage stands in for a page whose data is on its way, or was refused. */
export function PendingPage({ query, ...heading }: Pick<Props, "title" | "crumbs"> & { query: { error: unknown; refetch: () => unknown } }) {
  return <Page {...heading}><Loaded query={{ error: query.error, refetch: query.refetch, data: undefined }}>{() => null}</Loaded></Page>;
}
