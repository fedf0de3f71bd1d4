// The secret that calls carry. It is kept for this tab, or for the browser if the user asks.
import { deviceStorage, tabStorage } from "../storage";
import { Store } from "../store";

const KEY = "rung.token";

export const token = new Store(tabStorage.getItem(KEY) ?? deviceStorage.getItem(KEY) ?? "");

export function signIn(secret: string, remember: boolean): void {
  // An earlier secret in the other storage would come back with the next reload.
  signOut();
  (remember ? deviceStorage : tabStorage).setItem(KEY, secret);
  token.set(secret);
}

export function signOut(): void {
  tabStorage.removeItem(KEY);
  deviceStorage.removeItem(KEY);
  token.set("");
}

// Signing out of one tab signs out the others that share its secret.
addEventListener("storage", (change) => {
  if (change.key === KEY && change.oldValue === token.get()) signOut();
});
