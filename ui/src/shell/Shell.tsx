import { LogOut, Moon, Play, Sun } from "lucide-react";
import { Link, NavLink, Outlet, ScrollRestoration } from "react-router";
import { api, queries, sessionKey } from "../api/client";
import { useSession } from "../api/session";
import { Button } from "../components/Button";
import { GoTo } from "./GoTo";
import { toggleTheme, useTheme } from "./theme";

export function Shell() {
  const { name, role, version } = useSession();
  const dark = useTheme() === "dark";
  const logout = api.useMutation("post", "/api/logout", { onSuccess: () => queries.setQueryData(sessionKey, null) });
  return (
    <>
      <header className="top-bar">
        <a className="button skip" href="#content">Skip to content</a>
        <Link to="/" className="row brand" title={`Runnel ${version}`}>
          <img src="/icon.svg" alt="" width={22} height={22} />
          Runnel
        </Link>
        <nav aria-label="Main" className="row grow">
          <NavLink to="/" end>Home</NavLink>
          {role !== "viewer" && <NavLink to="/designer">Designer</NavLink>}
          <NavLink to="/datasets">Datasets</NavLink>
          <NavLink to="/schedules">Schedules</NavLink>
          <NavLink to="/queries">Queries</NavLink>
          <NavLink to="/audit">Audit</NavLink>
          {role === "admin" && <NavLink to="/tokens">Tokens</NavLink>}
        </nav>
        <GoTo />
        <Link to="/start" className="button"><Play />Start a run</Link>
        <span className="who clip">{name} {name !== role && <span className="quiet">{role}</span>}</span>
        <Button className="bare" icon={dark ? Sun : Moon} aria-label={dark ? "Use the light theme" : "Use the dark theme"} onClick={toggleTheme} />
        <Button className="bare" icon={LogOut} aria-label="Log out" title="Log out" onClick={() => logout.mutate({})} />
      </header>
      <main id="content" tabIndex={-1}>
        <Outlet />
      </main>
      <ScrollRestoration />
    </>
  );
}
