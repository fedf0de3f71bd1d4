import { type PointerEvent, useState } from "react";

import { roundStep } from "../text/numbers";
import { duration } from "../text/time";
import type { Tone } from "../ui/values";
import { type Sample, WINDOW_MS } from "./samples";

export interface Line {
  label: string;
  tone: Tone;
  of: (sample: Sample) => number | undefined;
}

interface ChartProps {
  title: string;
  hint: string;
  samples: Sample[];
  lines: Line[];
  format: (value: number) => string;
  /** The axis is in round multiples of this. */
  unit?: number;
}

/** A line is broken where readings are further apart than this. */
const GAP_MS = 4000;
/** The chart spans at least this long, and widens as readings come in. */
const MIN_SPAN_MS = 15_000;

type Point = [x: number, y: number];

export function Chart({ title, hint, samples, lines, format, unit = 1 }: ChartProps) {
  const [pointer, setPointer] = useState<number>();
  const end = samples.at(-1)?.time ?? 0;
  const span = Math.min(Math.max(end - (samples.at(0)?.time ?? 0), MIN_SPAN_MS), WINDOW_MS);
  const highest = Math.max(
    0,
    ...lines.flatMap((line) => samples.map((sample) => line.of(sample) ?? 0)),
  );
  const top = 2 * unit * roundStep((highest || unit) / (1.9 * unit));
  const x = (sample: Sample) => 100 - (100 * (end - sample.time)) / span;
  const pointed =
    pointer === undefined ? undefined : samples.find((sample) => x(sample) >= pointer);
  const shown = pointed ?? samples.at(-1);

  const strokesOf = (line: Line): Point[][] => {
    const strokes: Point[][] = [];
    let last = -Infinity;
    for (const sample of samples) {
      const value = line.of(sample);
      if (value === undefined) continue;
      if (sample.time - last > GAP_MS) strokes.push([]);
      strokes.at(-1)?.push([x(sample), 100 - (100 * value) / top]);
      last = sample.time;
    }
    return strokes;
  };
  const onPointerMove = (event: PointerEvent) => {
    const box = event.currentTarget.getBoundingClientRect();
    setPointer((100 * (event.clientX - box.left)) / box.width);
  };

  return (
    <figure className="card chart" aria-label={title}>
      <figcaption>
        <div>
          <h2>{title}</h2>
          <small className="muted">{hint}</small>
        </div>
        {lines.map(({ label, tone, of }) => {
          const value = shown && of(shown);
          return (
            <div key={label} className={`legend ${tone}`}>
              <strong>{value === undefined ? "–" : format(value)}</strong>
              <small className="muted">{label}</small>
            </div>
          );
        })}
      </figcaption>
      <div className="plot" aria-hidden="true">
        <div className="axis">
          {[top, top / 2, 0].map((value) => (
            <span key={value}>{value === 0 ? 0 : format(value)}</span>
          ))}
        </div>
        <svg
          viewBox="0 0 100 100"
          preserveAspectRatio="none"
          onPointerMove={onPointerMove}
          onPointerLeave={() => setPointer(undefined)}
        >
          <path className="grid" d="M0 0H100M0 50H100M0 100H100" />
          {lines.toReversed().map((line) =>
            strokesOf(line).map((points, index) => (
              <g key={`${line.label}${index}`} className={line.tone}>
                <path className="area" d={`M${points[0][0]},100L${points.join(" ")}V100`} />
                <path className="line" d={`M${points.join(" ")}h0`} />
              </g>
            )),
          )}
          {pointed && <path className="cursor" d={`M${x(pointed)} 0V100`} />}
        </svg>
        <div className="axis">
          <span>{duration(Math.round(span / 1000) * 1000)} ago</span>
          <span>{pointed ? new Date(pointed.time).toLocaleTimeString() : "now"}</span>
        </div>
      </div>
    </figure>
  );
}
