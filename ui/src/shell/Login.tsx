import { useMutation, useMutationState } from "@tanstack/react-query";
import { useState } from "react";
import { Field } from "../components/Field";
import { Failure } from "../components/Loaded";
import { login } from "./logIn";

export function Login() {
  const [token, setToken] = useState("");
  const { mutate, isPending } = useMutation(login);
  const error = useMutationState({ filters: { mutationKey: login.mutationKey }, select: (attempt) => attempt.state.error }).at(-1);
  return (
    <main className="login">
      <title>Log in · Runnel</title>
      <form
        className="card stack"
        onSubmit={(event) => {
          event.preventDefault();
          mutate(token.trim());
        }}
      >
        <img src="/icon.svg" alt="" width={36} height={36} />
        <h1>Log in to Runnel</h1>
        <Field label="Token" help={<><code>runnel serve</code> prints a login link when it first starts. An admin can give you a token of your own.</>}>
          {(control) => (
            <input {...control} type="password" autoComplete="current-password" autoFocus required value={token} onChange={(event) => setToken(event.target.value)} />
          )}
        </Field>
        {error && <Failure error={error} title="You are not logged in" />}
        <button className="button primary" disabled={isPending}>Log in</button>
      </form>
    </main>
  );
}
