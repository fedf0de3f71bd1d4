import type { FormEvent } from "react";

import { usePages } from "../api/pages";
import { go, link } from "../route";
import { VERBATIM } from "../ui/fields";
import { Icon } from "../ui/Icon";
import { Empty, Page } from "../ui/layout";
import { Bans } from "./Bans";

export function PlayerSearch() {
  const bans = usePages("Leaderboard.ListBans", {}, (page) => page.bans);
  const submit = (event: FormEvent<HTMLFormElement>) => {
    event.preventDefault();
    go(link("players", new FormData(event.currentTarget).get("member") as string));
  };
  const empty = (
    <Empty icon="check" title="Nobody is banned">
      A ban hides a player on every board under a prefix. Find the player to ban them.
    </Empty>
  );
  return (
    <Page title="Players" summary="One search finds every board, rank and cohort of a player.">
      <form className="card lookup" role="search" onSubmit={submit}>
        <label className="search">
          <Icon name="search" />
          <input
            {...VERBATIM}
            name="member"
            required
            autoFocus
            aria-label="Player"
            placeholder="Exact name or id"
          />
        </label>
        <button className="primary">Find player</button>
      </form>
      <Bans pages={bans} empty={empty} />
    </Page>
  );
}
