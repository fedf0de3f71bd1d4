import { type FormEvent, useState } from "react";

import { call, hasCode } from "../api/calls";
import { refresh } from "../api/queries";
import { signIn } from "../api/token";
import { Checkbox, TextField } from "../ui/fields";

const UNKNOWN = "The server does not know this token.";

export function SignIn({ expired }: { expired: boolean }) {
  const [error, setError] = useState(expired ? "Your token is no longer valid." : "");

  const submit = async (event: FormEvent<HTMLFormElement>) => {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const secret = (form.get("secret") as string).trim();
    // No secret has other characters, and a header could not carry them.
    if (!/^[ -~]+$/.test(secret)) return setError(UNKNOWN);
    try {
      await call("Admin.GetCaller", {}, { secret });
      signIn(secret, form.has("remember"));
      refresh();
    } catch (failure) {
      setError(hasCode(failure, "unauthenticated") ? UNKNOWN : (failure as Error).message);
    }
  };

  return (
    <form className="card sign-in" onSubmit={(event) => void submit(event)}>
      <img src="icon.svg" alt="" />
      <h1>Sign in to Rung</h1>
      <TextField
        label="Token"
        name="secret"
        type="password"
        autoComplete="current-password"
        required
        autoFocus
        hint="The secret from a line of the server's token file. Its role and prefix decide what you can do here."
      />
      <Checkbox name="remember" label="Stay signed in on this device" />
      {error && (
        <p className="notice bad" role="alert">
          {error}
        </p>
      )}
      <button className="primary">Sign in</button>
    </form>
  );
}
