// What can be done to a key.
import { write } from "../api/calls";
import { go, link } from "../route";
import { parseDuration } from "../text/time";
import { ask } from "../ui/dialogs";
import { TextField } from "../ui/fields";
import { Name } from "../ui/values";

/** `contents` says what goes with it, such as "its 12 members". */
export function deleteKey(key: string, noun: "board" | "queue" | "key", contents: string): void {
  ask({
    title: `Delete this ${noun}?`,
    body: (
      <p>
        <b>
          <Name of={key} />
        </b>{" "}
        is deleted, with {contents}. An operator can restore it from History for as long as the
        server keeps that.
      </p>
    ),
    verb: `Delete ${noun}`,
    danger: true,
    typed: "delete",
    run: async () => {
      if (noun === "board") await write("Leaderboard.DeleteBoard", { board: key });
      else await write("Key.Delete", { keys: [key] });
      go(link(`${noun}s`));
      return `Deleted the ${noun}.`;
    },
  });
}

export function setExpiry(key: string): void {
  ask({
    title: "Set the expiry",
    body: (
      <>
        <p>
          When the time is up,{" "}
          <b>
            <Name of={key} />
          </b>{" "}
          is deleted with all its members.
        </p>
        <TextField
          label="Expires in"
          name="ttl"
          placeholder="Never"
          hint="Such as 30m or 7d. Leave it empty to keep the key for good."
        />
      </>
    ),
    verb: "Set expiry",
    run: async (form) => {
      const ttl = parseDuration(form.get("ttl"), "Expires in");
      if (ttl === 0)
        throw new Error("That would delete the key at once. For no expiry, leave the field empty.");
      await write("Key.Expire", ttl ? { key, ttl } : { key, persist: true });
      return ttl ? "Set the expiry." : "The key will not expire.";
    },
  });
}

export function removeMember(key: string, sorted: boolean, member: Uint8Array): void {
  ask({
    title: "Remove this member?",
    body: (
      <p>
        <b>
          <Name of={member} />
        </b>{" "}
        is removed from{" "}
        <b>
          <Name of={key} />
        </b>
        .
      </p>
    ),
    verb: "Remove member",
    danger: true,
    run: async () => {
      await write(sorted ? "SortedSet.Remove" : "Set.Remove", { key, members: [member] });
      return "Removed the member.";
    },
  });
}
