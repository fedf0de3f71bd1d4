// What can be done to a whole board.
import type { Board, Season } from "rung-api";

import { write } from "../api/calls";
import { deleteKey } from "../keys/changes";
import { go, link } from "../route";
import { counted } from "../text/numbers";
import { ask } from "../ui/dialogs";
import { TextField } from "../ui/fields";
import { Name, Subject } from "../ui/values";
import { BoardFields } from "./BoardFields";
import { boardFrom, changedPaths } from "./boardForm";

export function createBoard(prefix: string): void {
  ask({
    title: "New board",
    wide: true,
    body: (
      <>
        <TextField
          label="Name"
          name="name"
          required
          defaultValue={prefix}
          hint="The order and the tiebreakers cannot be changed later."
        />
        <BoardFields />
      </>
    ),
    verb: "Create board",
    run: async (form) => {
      const name = form.get("name");
      const { created } = await write("Leaderboard.CreateBoard", {
        board: { ...boardFrom(form), name },
      });
      go(link("boards", name));
      return created ? "Created the board." : "That board was already there.";
    },
  });
}

export function editBoard(board: Board): void {
  ask({
    title: "Edit the board",
    wide: true,
    body: <BoardFields board={board} exists />,
    verb: "Save changes",
    run: async (form) => {
      const updateMask = changedPaths(form);
      if (updateMask.length === 0) return "Nothing was changed.";
      await write("Leaderboard.UpdateBoard", {
        board: { ...boardFrom(form), name: board.name },
        updateMask,
      });
      return "Saved the settings.";
    },
  });
}

export function closeSeason(board: Board, season: Season): void {
  const { keep = 0, closeQueue } = board.seasons ?? {};
  ask({
    title: "Close this season now?",
    body: (
      <>
        <p>
          Season <b>{season.id}</b> of <Subject of={board.name} /> ends, and the next starts empty.
          This cannot be undone.
        </p>
        <ul>
          {board.league && <li>Players are promoted and demoted as they now stand.</li>}
          {closeQueue && (
            <li>
              The results go to the queue <Name of={closeQueue} />.
            </li>
          )}
          <li>Closed seasons beyond the latest {keep} are deleted.</li>
        </ul>
      </>
    ),
    verb: "Close season",
    danger: true,
    run: async () => {
      const { current } = await write("Leaderboard.CloseSeason", {
        board: board.name,
        season: season.id,
      });
      return `Season ${current?.id ?? ""} is open.`;
    },
  });
}

export function deleteBoard(board: Board, total: number): void {
  const seasons = board.seasons ? ", all its past seasons" : "";
  deleteKey(
    board.name,
    "board",
    `its settings${seasons} and its ${counted(total, "entry", "entries")}`,
  );
}
