import { useState } from "react";

import { call } from "../api/calls";
import { useLoad } from "../api/queries";
import { compact, counted, exact, roundStep } from "../text/numbers";
import { Card, Empty, Loaded } from "../ui/layout";
import type { Selection } from "./selection";

const BARS = 30;
/** The share of entries at either end that may lie outside the bars, so that one cheat's score does not flatten them. */
const OUTLIERS = 0.005;

const steps = (count: number, at: (index: number) => number) => [
  ...new Set(Array.from({ length: count + 1 }, (_, index) => at(index))),
];
const POWERS = steps(60, (index) => 10 ** (index - 20));
const MAGNITUDES = [...POWERS.map((power) => -power).reverse(), 0, ...POWERS];

interface Bins {
  edges: number[];
  counts: number[];
  total: number;
}

/** The edges around the bins that hold these shares of the entries, counted from the lowest. */
function span({ edges, counts, total }: Bins, from: number, to: number): [number, number] {
  let below = 0;
  const running = counts.map((count) => (below += count));
  const edge = (index: number) => edges[Math.min(Math.max(index, 0), edges.length - 1)];
  return [
    edge(running.findIndex((count) => count > Math.floor(from * total)) - 1),
    edge(running.findIndex((count) => count >= Math.ceil(to * total))),
  ];
}

/** The server counts between any edges, so this narrows in on where the scores lie. */
async function readBins(selection: Selection, signal: AbortSignal): Promise<Bins> {
  const count = async (edges: number[]) => ({
    edges,
    ...(await call("Leaderboard.Histogram", { ...selection, edges }, { signal })),
  });
  let bins: Bins = await count(MAGNITUDES);
  if (bins.total === 0) return bins;
  for (let pass = 0; pass < 2; pass++) {
    const [low, high] = span(bins, OUTLIERS, 1 - OUTLIERS);
    bins = await count(steps(300, (index) => low + ((high - low) * index) / 300));
  }
  const { entries } = await call("Leaderboard.TopN", { ...selection, n: 20 }, { signal });
  const finest = entries.every(({ score }) => Number.isInteger(score)) ? 1 : 1e-9;
  const [low, high] = span(bins, OUTLIERS, 1 - OUTLIERS);
  const step = roundStep(Math.max((high - low) / BARS, finest));
  const first = Math.floor(low / step);
  return count(
    steps(Math.floor(high / step) + 1 - first, (index) =>
      Number(((first + index) * step).toPrecision(15)),
    ),
  );
}

export function Histogram({ selection }: { selection: Selection }) {
  const query = useLoad(selection, (signal) => readBins(selection, signal), 3000);
  return (
    <Card title="Scores">
      <Loaded query={query}>
        {(bins) =>
          bins.total > 0 ? (
            <Bars {...bins} />
          ) : (
            <Empty icon="overview" title="Nothing to count yet" />
          )
        }
      </Loaded>
    </Card>
  );
}

function Bars({ edges, counts, total }: Bins) {
  const [pointed, setPointed] = useState<number>();
  const last = edges.length;
  const tallest = Math.max(...counts);
  const shown = pointed !== undefined && pointed <= last ? pointed : counts.indexOf(tallest);
  const range = (bin: number) => {
    if (bin === 0) return `under ${exact(edges[0])}`;
    return bin === last
      ? `${exact(edges[bin - 1])} or more`
      : `${exact(edges[bin - 1])} to under ${exact(edges[bin])}`;
  };
  const caption = (bin: number) => `${counted(counts[bin], "entry", "entries")}: ${range(bin)}`;
  return (
    <figure className="histogram">
      <figcaption>
        <strong>{counted(counts[shown], "entry", "entries")}</strong>
        <span className="muted">
          {((100 * counts[shown]) / total).toFixed(1)}% · {range(shown)}
        </span>
      </figcaption>
      <div className="bars" onPointerLeave={() => setPointed(undefined)}>
        {counts.map(
          (count, bin) =>
            (count > 0 || (bin > 0 && bin < last)) && (
              <div
                key={bin}
                role="img"
                aria-label={caption(bin)}
                className={bin === shown ? "chosen" : undefined}
                onPointerEnter={() => setPointed(bin)}
              >
                {count > 0 && <span style={{ height: `${(100 * count) / tallest}%` }} />}
              </div>
            ),
        )}
      </div>
      <div className="axis">
        <span>{compact(edges[0])}</span>
        <span>{compact(edges[last - 1])}</span>
      </div>
    </figure>
  );
}
