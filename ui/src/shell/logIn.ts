import { MutationObserver } from "@tanstack/react-query";
import { http, queries, sessionKey } from "../api/client";

/** login is the one mutation behind both the form and a login link, so the form can show why a link failed. */
export const login = {
  mutationKey: ["login"],
  async mutationFn(token: string) {
    const { data } = await http.POST("/api/login", { body: { token } });
    queries.removeQueries({ predicate: (query) => query.queryKey[0] !== sessionKey[0] }); // They were someone else's.
    queries.setQueryData(sessionKey, data);
  },
};

/** followLoginLink logs in with the token after the address's #, and takes it out of the browser's history. */
export async function followLoginLink() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token === null) return;
  history.replaceState(null, "", location.pathname + location.search);
  await Promise.allSettled([new MutationObserver(queries, login).mutate(token)]);
}
