// What can be done to a key.
import { write } from "../api/calls";
import { useHistory } from "../history/reach";
import { go, link } from "../route";
import { parseDuration } from "../text/time";
import { ask } from "../ui/dialogs";
import { Checkbox, TextField } from "../ui/fields";
import { Subject } from "../ui/values";

function WayBack() {
  return useHistory().none
    ? "This server keeps no history, so that cannot be undone."
    : "An operator can restore it, for as long as the server’s history reaches back.";
}

/** `contents` says what goes with it, such as "its 12 members". */
export function deleteKey(key: string, noun: "board" | "queue" | "key", contents: string): void {
  ask({
    title: `Delete this ${noun}?`,
    body: (
      <p>
        <Subject of={key} /> is deleted, with {contents}. <WayBack />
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

/** This is also how a restored copy takes the place of the key that it was restored beside. */
export function renameKey(key: string, noun: "board" | "key"): void {
  ask({
    title: `Rename this ${noun}`,
    body: (
      <>
        <p>
          Programs that use the name <Subject of={key} /> will no longer find it.
        </p>
        <TextField label="New name" name="destination" required defaultValue={key} />
        <Checkbox
          name="replace"
          label="Replace what has that name now"
          hint={
            <>
              It is deleted, with all that it holds. <WayBack />
            </>
          }
        />
      </>
    ),
    verb: `Rename ${noun}`,
    run: async (form) => {
      if (!form.changed("destination")) return "Nothing was changed.";
      const destination = form.get("destination");
      const ifAbsent = !form.get("replace");
      const { renamed } = await write("Key.Rename", { key, destination, ifAbsent });
      if (!renamed) throw new Error("That name is taken. Choose another, or tick the box above.");
      go(link(`${noun}s`, destination));
      return `Renamed the ${noun}.`;
    },
  });
}

export function setExpiry(key: string): void {
  ask({
    title: "Set the expiry",
    body: (
      <>
        <p>
          When the time is up, <Subject of={key} /> is deleted with all its members.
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
        <Subject of={member} /> is removed from <Subject of={key} />.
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
