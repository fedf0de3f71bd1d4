// The secret that calls carry. It is kept for this tab, or for the browser if the user asks.
import { Store } from "../store";

const KEY = "rung.token";

export const token = new Store(sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY) ?? "");

export function signIn(secret: string, remember: boolean): void {
  (remember ? localStorage : sessionStorage).setItem(KEY, secret);
  token.set(secret);
}

export function signOut(): void {
  sessionStorage.removeItem(KEY);
  localStorage.removeItem(KEY);
  token.set("");
}

// Signing out of one tab signs out the others that share its secret.
addEventListener("storage", (change) => {
  if (change.key === KEY && change.oldValue === token.get()) signOut();
});
