// What can be done to one player on one board.
import type { Board, Entry } from "rung-api";

import { write } from "../api/calls";
import { useQuery } from "../api/queries";
import { MODES, wordsFor } from "../boards/describe";
import { exact, parseNumber } from "../text/numbers";
import type { Action } from "../ui/actions";
import { ask, type Form } from "../ui/dialogs";
import { SelectField, TextField } from "../ui/fields";
import { Loaded } from "../ui/layout";
import { perform } from "../ui/toasts";
import { Subject } from "../ui/values";

export interface Standing {
  board: string;
  /** The id of the season that the user saw, which may have closed by the time that they confirm. */
  season?: string;
  entry: Entry;
  hidden: boolean;
}

export function entryActions(standing: Standing): Action[] {
  const { board, entry, hidden } = standing;
  return [
    { label: "Correct the score…", needs: "operator", run: () => correctScore(standing) },
    hidden
      ? { label: "Unhide", needs: "write", run: () => unhide(board, entry.member) }
      : { label: "Hide…", needs: "write", run: () => hide(board, entry.member) },
    {
      label: "Remove the score…",
      needs: "write",
      look: "danger",
      run: () => removeScore(standing),
    },
  ];
}

function Whose({ board, season, entry }: Standing) {
  return (
    <>
      <Subject of={entry.member} /> has <b>{exact(entry.score)}</b> on <Subject of={board} />
      {season && ` in season ${season}`}.
    </>
  );
}

function ScoreFields({ score, tiebreakers }: { score?: number; tiebreakers: bigint[] }) {
  return (
    <div className="fields">
      <TextField label="Score" name="score" required defaultValue={score} />
      {tiebreakers.map((value, column) => (
        <TextField
          key={column}
          label={`Tiebreaker ${column + 1}`}
          name="tiebreakers"
          required
          pattern="-?\d+"
          title="A whole number"
          defaultValue={String(value)}
        />
      ))}
    </div>
  );
}

function scoreFrom(form: Form) {
  const score = parseNumber(form.get("score"), "Score");
  if (score === undefined) throw new Error("Give a score.");
  return { score, tiebreakers: form.all("tiebreakers").map(BigInt), team: form.get("team") };
}

export function addScore(board: Board): void {
  ask({
    title: "Add a score",
    body: (
      <>
        <TextField
          label="Player"
          name="member"
          required
          hint={`As if the game had sent it. This board ${wordsFor(MODES, board.mode).toLowerCase()}.`}
        />
        <ScoreFields tiebreakers={board.tiebreakers.map(() => 0n)} />
        {board.teams && <TextField label="Team" name="team" placeholder="None" />}
        {board.league && (
          <TextField
            label="Pool"
            name="pool"
            placeholder="None"
            hint="Such as a region. It counts with a season’s first score."
          />
        )}
      </>
    ),
    verb: "Add score",
    run: async (form) => {
      const { entry } = await write("Leaderboard.AddScore", {
        board: board.name,
        member: form.get("member"),
        pool: form.get("pool"),
        ...scoreFrom(form),
      });
      return `The player is now number ${exact(entry?.rank ?? 0)}.`;
    },
  });
}

function TeamField({ board }: { board: string }) {
  const { data } = useQuery("Leaderboard.GetBoard", { board }, Infinity);
  return (
    data?.board?.teams && (
      <TextField
        label="Team"
        name="team"
        placeholder="The same"
        hint="The whole score counts for it. Needed if the player has scored for several."
      />
    )
  );
}

function correctScore(standing: Standing): void {
  const { board, season, entry } = standing;
  ask({
    title: "Correct the score",
    body: (
      <>
        <p>
          <Whose {...standing} /> The new score takes its place, better or worse.
        </p>
        <ScoreFields {...entry} />
        <TeamField board={board} />
      </>
    ),
    verb: "Correct score",
    run: async (form) => {
      const corrected = await write("Leaderboard.CorrectScore", {
        board,
        season,
        member: entry.member,
        ...scoreFrom(form),
      });
      return `Corrected. The player is now number ${exact(corrected.entry?.rank ?? 0)}.`;
    },
  });
}

function removeScore(standing: Standing): void {
  const { board, season, entry } = standing;
  ask({
    title: "Remove this score?",
    body: (
      <p>
        <Whose {...standing} /> The entry is deleted, and those below it move up. The player can
        score again.
      </p>
    ),
    verb: "Remove score",
    danger: true,
    run: async () => {
      await write("Leaderboard.RemoveScore", { board, season, member: entry.member });
      return "Removed the score.";
    },
  });
}

function hide(board: string, member: string): void {
  ask({
    title: "Hide this player?",
    body: (
      <p>
        <Subject of={member} /> is left out of <Subject of={board} />, in past and future seasons
        too. Their scores are still taken and kept, so you can unhide them later.
      </p>
    ),
    verb: "Hide player",
    run: async () => {
      await write("Leaderboard.HideMember", { board, member });
      return "The player is hidden.";
    },
  });
}

export function unhide(board: string, member: string): void {
  perform(async () => {
    const { changed } = await write("Leaderboard.UnhideMember", { board, member });
    return changed
      ? "The player is no longer hidden, unless banned."
      : "The player was not hidden on this board. If they are banned, lift the ban.";
  });
}

function TierField({ board, member }: { board: string; member: string }) {
  const settings = useQuery("Leaderboard.GetBoard", { board }, Infinity);
  const cohort = useQuery("Leaderboard.GetCohort", { board, member }, Infinity);
  const tiers = settings.data?.board?.league?.tiers.map(({ name }, index) => [
    String(index + 1),
    name || `Tier ${index + 1}`,
  ]);
  return (
    <Loaded query={tiers ? cohort : { error: settings.error }}>
      {({ tier }) => (
        <SelectField label="Tier" name="tier" options={tiers ?? []} defaultValue={tier} />
      )}
    </Loaded>
  );
}

export function setTier(board: string, member: string): void {
  ask({
    title: "Change the tier",
    body: (
      <>
        <p>
          <Subject of={member} /> moves now, with their score, to a cohort of the new tier on{" "}
          <Subject of={board} />.
        </p>
        <TierField board={board} member={member} />
      </>
    ),
    verb: "Move player",
    run: async (form) => {
      await write("Leaderboard.SetTier", { board, member, tier: Number(form.get("tier")) });
      return "Moved the player.";
    },
  });
}
