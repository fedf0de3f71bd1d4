// One search for boards, queues, keys and players, opened from anywhere with / or Ctrl-K.
import { type KeyboardEvent, useEffect, useState } from "react";

import { useAccess } from "../api/access";
import { call } from "../api/calls";
import { useLoad } from "../api/queries";
import { go, link, type Screen } from "../route";
import { Store, useStore } from "../store";
import { counted } from "../text/numbers";
import { Modal } from "../ui/dialogs";
import { VERBATIM } from "../ui/fields";
import { Icon } from "../ui/Icon";
import { Name } from "../ui/values";

interface Match {
  screen: Screen;
  name: string;
  note: string;
  /** If it leads to a search, and not to the name's own page. */
  href?: string;
}

const isOpen = new Store(false);
export const openFinder = (): void => isOpen.set(true);
const close = () => isOpen.set(false);

function open({ screen, name, href = link(screen, name) }: Match): void {
  close();
  go(href);
}

addEventListener("keydown", (event) => {
  const typing = event.target instanceof Element && event.target.matches("input, textarea, select");
  const asked = event.ctrlKey || event.metaKey ? event.key === "k" : event.key === "/" && !typing;
  if (!asked || document.querySelector("dialog, .sign-in")) return;
  event.preventDefault();
  openFinder();
});

async function findKeys(prefix: string, signal: AbortSignal): Promise<Match[]> {
  const [{ boards }, { queues }, key] = await Promise.all([
    call("Leaderboard.ListBoards", { prefix, pageSize: 5 }, { signal }),
    call("Queue.ListQueues", { prefix, pageSize: 4 }, { signal }),
    prefix ? call("Key.Describe", { key: prefix }, { signal }) : undefined,
  ]);
  const matches: Match[] = [];
  for (const { board, total } of boards) {
    matches.push({
      screen: "boards",
      name: board?.name ?? "",
      note: counted(total, "entry", "entries"),
    });
  }
  for (const { name, pending } of queues) {
    matches.push({ screen: "queues", name, note: counted(pending, "pending task") });
  }
  if (key?.type.endsWith("set")) {
    matches.push({ screen: "keys", name: prefix, note: counted(key.size, "member") });
  }
  return matches;
}

/** What any text may be, whether or not a key is found by it. */
function searchesFor(text: string): Match[] {
  if (!text) return [];
  return [
    { screen: "players", name: text, note: "Find this player" },
    {
      screen: "keys",
      name: text,
      note: "Find keys that contain this",
      href: link("keys", "", { q: text }),
    },
  ];
}

export function Finder() {
  return useStore(isOpen) && <OpenFinder />;
}

function OpenFinder() {
  const [text, setText] = useState("");
  const [chosen, setChosen] = useState(0);
  const prefix = useAccess().within(text);
  const keys = useLoad(prefix, (signal) => findKeys(prefix, signal), Infinity);
  const matches = keys.data || keys.error ? [...(keys.data ?? []), ...searchesFor(text)] : [];

  // An Enter that comes before the matches waits for them.
  const [entered, setEntered] = useState(false);
  const target = entered ? matches.at(chosen) : undefined;
  useEffect(() => target && open(target), [target]);

  const onKeyDown = (event: KeyboardEvent) => {
    const step = event.key === "ArrowDown" ? 1 : event.key === "ArrowUp" ? -1 : 0;
    if (event.nativeEvent.isComposing || (!step && event.key !== "Enter")) return;
    event.preventDefault();
    if (!step) setEntered(true);
    else if (matches.length > 0) setChosen((chosen + step + matches.length) % matches.length);
  };

  return (
    <Modal label="Search" className="finder" onClose={close}>
      <div className="finder-text">
        <Icon name="search" />
        <input
          {...VERBATIM}
          role="combobox"
          aria-label="Search"
          aria-expanded
          aria-controls="matches"
          aria-activedescendant={`match${chosen}`}
          placeholder="A player, or the start of a board or queue"
          onKeyDown={onKeyDown}
          onChange={(event) => {
            setText(event.target.value);
            setChosen(0);
            setEntered(false);
          }}
        />
        <button type="button" className="quiet" aria-label="Close" onClick={close}>
          <Icon name="close" />
        </button>
      </div>
      <ul id="matches" role="listbox" aria-label="Matches">
        {matches.map((match, index) => (
          <li
            key={index}
            id={`match${index}`}
            role="option"
            aria-selected={index === chosen}
            onPointerMove={() => setChosen(index)}
            onClick={() => open(match)}
          >
            <Icon name={match.screen} />
            <Name of={match.name} />
            <small className="muted">{match.note}</small>
          </li>
        ))}
      </ul>
    </Modal>
  );
}
