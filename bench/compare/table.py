"""The figures of a comparison, as Markdown and as a chart."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median


@dataclass
class Row:
    """One measure, where less is better, over repeated runs."""

    label: str
    runs: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    def figure(self, server: str) -> float:
        return median(self.runs[server])

    def ratio(self) -> float:
        """Rung's figure over the better peer's."""
        return self.figure("Rung") / min(self.figure(s) for s in self.runs if s != "Rung")


@dataclass
class Table:
    title: str
    # Whether to show how many times better Rung is, or its share of the peer's figure; or neither.
    compare: str | None
    rows: dict[str, Row] = field(default_factory=dict)

    def add(self, label: str, server: str, figure: float) -> None:
        self.rows.setdefault(label, Row(label)).runs[server].append(figure)

    def markdown(self) -> str:
        servers = list(dict.fromkeys(name for row in self.rows.values() for name in row.runs))
        header = [self.title, *servers, *(["Ratio"] if self.compare else [])]
        lines = [header, ["---", *["---:"] * (len(header) - 1)]]
        for row in self.rows.values():
            cells = [number(row.figure(s)) if s in row.runs else "" for s in servers]
            if self.compare:
                ratio = row.ratio()
                cells.append(f"{1 / ratio:.2f}×" if self.compare == "times" else f"{ratio:.2f}")
            lines.append([row.label, *cells])
        return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def draw(table: Table, path: Path) -> None:
    """A bar for each row: how many times better Rung is than the better peer."""
    from matplotlib import pyplot

    gains = {row.label: 1 / row.ratio() for row in reversed(table.rows.values())}
    pyplot.rcParams.update({"svg.fonttype": "none", "axes.spines.top": False})
    figure, axes = pyplot.subplots(figsize=(9, 1 + 0.32 * len(gains)), layout="constrained")
    colours = ["#2a7f62" if gain >= 1 else "#b5482f" for gain in gains.values()]
    bars = axes.barh(list(gains), list(gains.values()), color=colours)
    axes.bar_label(bars, fmt="%.1f×", padding=3)
    axes.axvline(1, color="#555555", linewidth=1)
    axes.spines["right"].set_visible(False)
    axes.set_xlabel("Operations per second of server CPU, relative to the better peer")
    figure.savefig(path, metadata={"Date": None, "Creator": None, "Format": None, "Type": None})
