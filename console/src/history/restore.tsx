import type { ReactNode } from "react";
import type { AuditEntry, RestoreKeyRequest } from "rung-api";

import { stream } from "../api/calls";
import { go, linkToKey } from "../route";
import { Store, useStore } from "../store";
import { byteSize, counted } from "../text/numbers";
import { dateTime } from "../text/time";
import { ask, type Form } from "../ui/dialogs";
import { TextField } from "../ui/fields";
import { Name } from "../ui/values";
import { contentsText } from "./describe";

function Progress({ of }: { of: Store<number> }) {
  const bytes = useStore(of);
  return bytes > 0 && <p className="muted">Read {byteSize(bytes)} of history…</p>;
}

function askToRestore(fields: ReactNode, requestOf: (form: Form) => RestoreKeyRequest): void {
  const progress = new Store(0);
  ask({
    title: "Restore a key",
    body: (
      <>
        {fields}
        <ul className="muted">
          <li>Nothing is overwritten: the name must be free.</li>
          <li>Players erased since are left out, and today’s bans apply.</li>
          <li>
            A queue comes back paused. A board closes any season that has ended since, and schedules
            its close tasks.
          </li>
        </ul>
        <Progress of={progress} />
      </>
    ),
    verb: "Restore",
    run: async (form) => {
      for await (const { bytesRead, restored } of stream("Admin.RestoreKey", requestOf(form))) {
        progress.set(bytesRead);
        if (!restored) continue;
        go(linkToKey(restored.key, restored.type));
        const erased =
          restored.erasedMembers > 0
            ? `, without ${counted(restored.erasedMembers, "erased player")}`
            : "";
        return `Restored the ${contentsText(restored.type, restored.size)}${erased}.`;
      }
      throw new Error("The server ended the call before the key was restored.");
    },
  });
}

export function restoreFrom({ key, undoTime, deletedType, time = new Date() }: AuditEntry): void {
  const fields = (
    <>
      <p>
        <b>
          <Name of={key} />
        </b>{" "}
        comes back whole, as it was just before {dateTime(time)}.
      </p>
      <TextField
        label="Restore as"
        name="destination"
        required
        defaultValue={deletedType ? key : `${key}:restored`}
      />
    </>
  );
  askToRestore(fields, (form) => ({
    key,
    time: undoTime,
    // A field drops line breaks, which a name may have.
    destination: deletedType && !form.changed("destination") ? "" : form.get("destination"),
  }));
}

export function restoreAnyKey(prefix: string): void {
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  const fields = (
    <>
      <TextField label="Key" name="key" required defaultValue={prefix} />
      <TextField
        label="As it was at"
        name="time"
        type="datetime-local"
        step={1}
        required
        hint={`In your time zone, ${timeZone}.`}
      />
      <TextField label="Restore as" name="destination" placeholder="The same name" />
    </>
  );
  askToRestore(fields, (form) => ({
    key: form.get("key"),
    time: new Date(form.get("time")),
    destination: form.get("destination"),
  }));
}
