import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { http, problemOf, sessionKey } from "../api/client";
import { SessionContext } from "../api/session";
import { Loaded } from "../components/Loaded";
import { Login } from "./Login";

async function fetchSession() {
  try {
    return (await http.GET("/api/session")).data ?? null;
  } catch (error) {
    if (problemOf(error)?.status === 401) return null;
    throw error;
  }
}

/** SessionGate shows the login form in place of any view, so a link still leads where it pointed. */
export function SessionGate({ children }: { children: ReactNode }) {
  const session = useQuery({ queryKey: sessionKey, queryFn: fetchSession, staleTime: Infinity, meta: { frozen: true } });
  return <Loaded query={session}>{(who) => (who ? <SessionContext value={who}>{children}</SessionContext> : <Login />)}</Loaded>;
}
