import { createContext, use } from "react";
import type { Role, Session } from "./schema";

export const roles: Role[] = ["viewer", "operator", "admin"];

export const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  const session = use(SessionContext);
  if (!session) throw new Error("useSession needs a SessionGate above it");
  return session;
}

/** useRefusal says why the user may not do what needs a role, or returns nothing if they may. */
export function useRefusal(needed: Role = "viewer"): string | undefined {
  const { name, role } = useSession();
  if (roles.indexOf(role) >= roles.indexOf(needed)) return undefined;
  return `This needs the ${needed} role. You are logged in as ${name}, whose role is ${role}.`;
}
