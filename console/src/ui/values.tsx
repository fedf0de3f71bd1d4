// Small things that stand in a line of text or a cell.
import { type ReactNode, useEffect, useRef } from "react";

import { Store, useStore } from "../store";
import { bytesText, visibleText } from "../text/bytes";
import { exact } from "../text/numbers";
import { dateTime, relativeTime } from "../text/time";

const MAX_NAME_SHOWN = 520;

/** A user's text or bytes, which can be anything. */
export function Name({ of, href }: { of: string | Uint8Array; href?: string }) {
  const whole = typeof of === "string" ? of : bytesText(of);
  const text = visibleText(
    whole.length > MAX_NAME_SHOWN ? `${whole.slice(0, MAX_NAME_SHOWN)}…` : whole,
  );
  const name = text ? (
    <bdi title={text.length > 24 ? text : undefined}>{text}</bdi>
  ) : (
    <i className="muted">empty</i>
  );
  return href ? <a href={href}>{name}</a> : name;
}

/** The name that a sentence is about. */
export const Subject = ({ of }: { of: string | Uint8Array }) => (
  <b>
    <Name of={of} />
  </b>
);

export type Tone = "neutral" | "accent" | "good" | "warn" | "bad";

export function Badge({ tone = "neutral", children }: { tone?: Tone; children: ReactNode }) {
  return <span className={`badge ${tone}`}>{children}</span>;
}

export const None = () => <span className="muted">–</span>;

/** A count that stands out unless it is zero. */
export function Count({ of, tone }: { of: number; tone?: Tone }) {
  return <span className={of === 0 ? "muted" : tone && `toned ${tone}`}>{exact(of)}</span>;
}

const seconds = new Store(0);
setInterval(() => seconds.set(seconds.get() + 1), 1000);

/** How far a time is from now, and with `full` its date too. */
export function When({ time, full }: { time?: Date; full?: boolean }) {
  useStore(seconds);
  if (!time) return <None />;
  const relative = relativeTime(time, Date.now());
  return (
    <time dateTime={time.toISOString()} title={dateTime(time)}>
      {full ? (
        <>
          {dateTime(time)} <span className="muted">{relative}</span>
        </>
      ) : (
        relative
      )}
    </time>
  );
}

/** A score, which lights up when it changes. */
export function Score({ of }: { of: number }) {
  const element = useRef<HTMLSpanElement>(null);
  const shown = useRef(of);
  useEffect(() => {
    if (shown.current !== of && !matchMedia("(prefers-reduced-motion)").matches) {
      element.current?.animate(
        [{ background: "var(--good-soft)", color: "var(--good)" }, {}],
        1200,
      );
    }
    shown.current = of;
  }, [of]);
  return (
    <span ref={element} className="score">
      {exact(of)}
    </span>
  );
}

export function Meter({ share, tone = "accent" }: { share: number; tone?: Tone }) {
  return (
    <span className={`meter ${tone}`} aria-hidden="true">
      <span style={{ width: `${100 * Math.min(share || 0, 1)}%` }} />
    </span>
  );
}
