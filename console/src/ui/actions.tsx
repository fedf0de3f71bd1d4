// Buttons and menus, which offer only what the token's role allows.
import { type KeyboardEvent, useEffect, useRef, useState } from "react";

import { type Role, useAccess } from "../api/access";
import { Icon, type IconName } from "./Icon";

export interface Action {
  label: string;
  needs?: Role;
  run: () => void;
  look?: "primary" | "danger" | "quiet";
  icon?: IconName;
}

export function Button({ label, needs = "read", run, look, icon }: Action) {
  if (!useAccess().may(needs)) return null;
  return (
    <button type="button" className={look} onClick={run}>
      {icon && <Icon name={icon} />}
      {label}
    </button>
  );
}

const ITEM_HEIGHT = 36;

export function Menu({ label, actions }: { label: string; actions: (Action | false)[] }) {
  const access = useAccess();
  const allowed = actions.filter((a): a is Action => a !== false && access.may(a.needs ?? "read"));
  // The list is placed against the window, so that a table that scrolls does not clip it.
  const [place, setPlace] = useState<{ top: number; right: number }>();
  const root = useRef<HTMLSpanElement>(null);
  const buttons = () => [...(root.current?.querySelectorAll("button") ?? [])];

  useEffect(() => {
    if (!place) return;
    buttons()[1].focus({ preventScroll: true });
    const dismiss = (event: Event) => {
      if (!root.current?.contains(event.target as Node)) setPlace(undefined);
    };
    const controller = new AbortController();
    for (const type of ["pointerdown", "focusin", "wheel"]) {
      addEventListener(type, dismiss, { signal: controller.signal });
    }
    addEventListener("resize", () => setPlace(undefined), { signal: controller.signal });
    return () => controller.abort();
  }, [place]);
  if (allowed.length === 0) return null;

  const open = () => {
    const box = buttons()[0].getBoundingClientRect();
    const height = ITEM_HEIGHT * allowed.length + 16;
    const top = box.bottom + height < innerHeight ? box.bottom + 4 : box.top - height;
    const right = document.documentElement.clientWidth - Math.max(box.right, 216);
    setPlace({ top, right });
  };
  const close = () => {
    setPlace(undefined);
    buttons()[0].focus();
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Escape") close();
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    event.preventDefault();
    const items = buttons().slice(1);
    const index = items.findIndex((item) => item === document.activeElement);
    items.at((index + (event.key === "ArrowDown" ? 1 : -1)) % items.length)?.focus();
  };

  return (
    <span ref={root} className="menu">
      <button
        type="button"
        aria-label={label}
        aria-haspopup="menu"
        aria-expanded={Boolean(place)}
        onClick={place ? close : open}
      >
        <Icon name="more" />
      </button>
      {place && (
        <span role="menu" style={place} onKeyDown={onKeyDown}>
          {allowed.map(({ label, look, run }) => (
            <button
              key={label}
              type="button"
              role="menuitem"
              className={look === "danger" ? look : undefined}
              onClick={() => {
                close();
                run();
              }}
            >
              {label}
            </button>
          ))}
        </span>
      )}
    </span>
  );
}

/** Hands the user a file. */
export function download(name: string, parts: (string | Uint8Array)[]): void {
  const anchor = document.createElement("a");
  anchor.href = URL.createObjectURL(
    new Blob(parts as BlobPart[], { type: "application/octet-stream" }),
  );
  anchor.download = name.replace(/[^\p{L}\p{N}.-]+/gu, "_").slice(-120);
  anchor.click();
  setTimeout(() => URL.revokeObjectURL(anchor.href), 60_000);
}
