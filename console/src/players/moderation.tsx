// What can be done to a player on every board at once.
import type { ListBansResponseBan } from "rung-api";

import { write } from "../api/calls";
import { visibleText } from "../text/bytes";
import { counted } from "../text/numbers";
import { ask } from "../ui/dialogs";
import { Checkbox, TextField } from "../ui/fields";
import { Name, Subject } from "../ui/values";

export function BanScope({ prefix }: { prefix: string }) {
  return prefix ? (
    <>
      boards named <Name of={`${prefix}*`} />
    </>
  ) : (
    "every board"
  );
}

export function ban(member: string, prefix: string): void {
  ask({
    title: "Ban this player?",
    body: (
      <>
        <p>
          <Subject of={member} /> is hidden on all these boards, future ones too. Their scores are
          still taken and kept, so lifting the ban puts them back.
        </p>
        <TextField
          label="Boards whose names begin with"
          name="prefix"
          placeholder="Every board"
          defaultValue={prefix}
        />
      </>
    ),
    verb: "Ban player",
    danger: true,
    run: async (form) => {
      const banned = await write("Leaderboard.BanMember", { member, prefix: form.get("prefix") });
      return (
        <>
          Banned from <BanScope prefix={banned.prefix} />.
        </>
      );
    },
  });
}

export function liftBan({ member, prefix }: ListBansResponseBan): void {
  ask({
    title: "Lift this ban?",
    body: (
      <p>
        <Subject of={member} /> shows again on <BanScope prefix={prefix} />, with every score made
        meanwhile. Other bans still hold.
      </p>
    ),
    verb: "Lift ban",
    run: async () => {
      await write("Leaderboard.UnbanMember", { member, prefix });
      return "Lifted the ban.";
    },
  });
}

export function erase(member: string, prefix: string): void {
  ask({
    title: "Erase this player?",
    body: (
      <>
        <p>
          Every entry, seat and tier of <Subject of={member} /> is deleted from{" "}
          <BanScope prefix={prefix} />, in past seasons too. Bans and tasks stay. The server’s
          history and backups hold the old data until they are dropped.
        </p>
        <Checkbox
          name="includeSets"
          label="Erase from sets and sorted sets too"
          hint="They may hold other things than players under the same name."
        />
      </>
    ),
    verb: "Erase player",
    danger: true,
    typed: "erase",
    run: async (form) => {
      const erased = await write("Leaderboard.EraseMember", {
        member,
        prefix,
        includeSets: Boolean(form.get("includeSets")),
      });
      const sets = erased.sets > 0 ? ` and ${counted(erased.sets, "set")}` : "";
      const done = `Erased from ${counted(erased.boards, "board")}${sets}.`;
      const { remainingKeys: keys } = erased;
      if (keys.length === 0) return done;
      // As an error, so that the dialog stays open for the rest of the job.
      const named =
        keys.slice(0, 10).map(visibleText).join(", ") + (keys.length > 10 ? " and more" : "");
      throw new Error(
        `${done} The name is still in ${named}. To erase it there, tick the box above.`,
      );
    },
  });
}
