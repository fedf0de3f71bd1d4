import type { Calendar } from "rung-api";

import { capitalized } from "./words";

const UNITS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

const DATE_TIME = new Intl.DateTimeFormat(undefined, {
  year: "numeric",
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  hourCycle: "h23",
  timeZoneName: "short",
});

export const dateTime = (time: Date): string => DATE_TIME.format(time);

/** As a field of the type datetime-local holds it. */
export const localTimestamp = (time: Date): string =>
  new Date(time.getTime() - time.getTimezoneOffset() * UNITS.m).toISOString().slice(0, 19);

function inUnits(ms: number): string[] {
  return Object.entries(UNITS).map(([unit, size]) => {
    const count = size === 1 ? Number(ms.toFixed(3)) : Math.floor(ms / size);
    ms -= count * size;
    return count > 0 ? `${count}${unit}` : "";
  });
}

/** In full, as parseDuration reads it: "1h 30m". */
export const exactDuration = (ms: number): string => inUnits(ms).filter(Boolean).join(" ") || "0s";

/** To about three digits. */
export function duration(ms: number): string {
  if (ms === 0) return "0s";
  if (ms < 1) return `${Math.round(ms * 1000)}µs`;
  if (ms < 1000) return `${Number(ms.toPrecision(ms < 10 ? 2 : 3))}ms`;
  if (ms < 10_000) return `${Number((ms / 1000).toFixed(1))}s`;
  const parts = inUnits(Math.round(ms / 1000) * 1000);
  const first = parts.findIndex(Boolean);
  return parts
    .slice(first, first + 2)
    .join(" ")
    .trim();
}

export function relativeTime(time: Date, now: number): string {
  const seconds = Math.round((time.getTime() - now) / 1000);
  if (seconds === 0) return "now";
  return seconds > 0 ? `in ${duration(seconds * 1000)}` : `${duration(-seconds * 1000)} ago`;
}

/** What a user typed into the field with this label. Undefined if that is nothing. */
export function parseDuration(text: string, label: string): number | undefined {
  if (text.trim() === "") return undefined;
  let ms = 0;
  const rest = text.replace(/(\d*\.?\d+) *(ms|[dhms])/g, (_, count: string, unit: string) => {
    ms += Number(count) * UNITS[unit as keyof typeof UNITS];
    return "";
  });
  if (!/^ *0? *$/.test(rest))
    throw new Error(`${label} must be a time such as 500ms, 30s or 1h 30m.`);
  return ms;
}

export function calendarText(calendar: Calendar): string {
  const zone = calendar.timeZone || "UTC";
  if (calendar.cron) return `Cron ${calendar.cron}, ${zone}`;
  const at = `at ${calendar.localTime || "00:00"} ${zone}`;
  if (calendar.period === "weekly") return `${capitalized(calendar.weekday)}s ${at}`;
  if (calendar.period === "monthly") return `Day ${calendar.dayOfMonth} of each month ${at}`;
  return calendar.everyDays > 1 ? `Every ${calendar.everyDays} days ${at}` : `Daily ${at}`;
}
