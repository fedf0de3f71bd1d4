import type { ReactNode } from "react";
import type { AuditEntry, RestoreKeyRequest } from "rung-api";

import { stream } from "../api/calls";
import { useQuery } from "../api/queries";
import { go, link, linkToKey } from "../route";
import { Store, useStore } from "../store";
import { byteSize, counted } from "../text/numbers";
import { dateTime, localTimestamp } from "../text/time";
import { ask, type Form } from "../ui/dialogs";
import { TextField } from "../ui/fields";
import { Loaded } from "../ui/layout";
import { toast } from "../ui/toasts";
import { Name, Subject } from "../ui/values";
import { contentsText } from "./describe";

function Progress({ of }: { of: Store<number> }) {
  const bytes = useStore(of);
  return bytes > 0 && <p className="muted">Read {byteSize(bytes)} of history…</p>;
}

function warnOfRepeats(queue: string): void {
  const warning = (
    <>
      The close queue <Name of={queue} href={link("queues", queue)} /> may get tasks that the
      original board scheduled too. Cancel any repeats, and resume it if it is paused.
    </>
  );
  toast(warning, true);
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
          <li>A queue comes back paused.</li>
          <li>
            A board schedules a close task for each season that ends, even if the original did. If
            those pay rewards, pause its close queue first.
          </li>
        </ul>
        <Progress of={progress} />
      </>
    ),
    verb: "Restore",
    stoppable: true,
    run: async (form, signal) => {
      const replies = stream("Admin.RestoreKey", requestOf(form), signal);
      for await (const { bytesRead, restored } of replies) {
        progress.set(bytesRead);
        if (!restored) continue;
        go(linkToKey(restored.key, restored.type));
        if (restored.closeQueue) warnOfRepeats(restored.closeQueue);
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

/** A live game makes a deleted board again with its next score, so the name is often taken. */
function Destination({ name }: { name: string }) {
  return (
    <Loaded query={useQuery("Key.Describe", { key: name }, Infinity)}>
      {({ type }) => (
        <TextField
          label="Restore as"
          name="destination"
          placeholder="The same name"
          defaultValue={type && `${name}:restored`}
          hint={
            type &&
            `Its name is in use. ${type === "queue" ? "To restore it there, delete the present queue first." : "Check the copy, and then rename it to replace the present one."}`
          }
        />
      )}
    </Loaded>
  );
}

/** The entry of a flush names no key, so then the user does. */
export function restoreFrom({ key, undoTime, time = new Date() }: AuditEntry): void {
  const fields = (
    <>
      <p>
        {key ? <Subject of={key} /> : "The key"} comes back whole, as it was just before{" "}
        {dateTime(time)}.
      </p>
      {key ? (
        <Destination name={key} />
      ) : (
        <>
          <TextField label="Key" name="key" required />
          <TextField label="Restore as" name="destination" placeholder="The same name" />
        </>
      )}
    </>
  );
  askToRestore(fields, (form) => ({
    key: key || form.get("key"),
    time: undoTime,
    destination: form.get("destination"),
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
        defaultValue={localTimestamp(new Date())}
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
