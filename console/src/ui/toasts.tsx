import type { ReactNode } from "react";

import { refresh } from "../api/queries";
import { Store, useStore } from "../store";
import { Icon } from "./Icon";

interface Toast {
  id: number;
  failed: boolean;
  message: ReactNode;
}

const toasts = new Store<Toast[]>([]);
let lastId = 0;

const dismiss = (id: number) => toasts.set(toasts.get().filter((toast) => toast.id !== id));

/** Tells how something ended. A failure stays until it is dismissed. */
export function toast(message: ReactNode, failed = false): void {
  const id = ++lastId;
  toasts.set([...toasts.get().slice(-2), { id, failed, message }]);
  if (!failed) setTimeout(() => dismiss(id), 5000);
}

/** Makes a change that needs no question first. `change` gives the message to show. */
export function perform(change: () => Promise<ReactNode>): void {
  change()
    .then(toast, (error: unknown) => toast((error as Error).message, true))
    .finally(refresh);
}

export function Toasts() {
  return (
    <div className="toasts" role="status">
      {useStore(toasts).map(({ id, failed, message }) => (
        <div key={id} className={failed ? "bad" : "good"}>
          <Icon name={failed ? "warning" : "check"} />
          <span>{message}</span>
          <button type="button" className="quiet" aria-label="Dismiss" onClick={() => dismiss(id)}>
            <Icon name="close" />
          </button>
        </div>
      ))}
    </div>
  );
}
