"""What a section hands back, and its Markdown."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from matplotlib.figure import Figure

from benchmarks.accuracy.metrics import Estimate

Cell = Estimate | float | int  # a float is a share, and an int a count


@dataclass(frozen=True)
class Table:
    title: str
    note: str
    rows: Mapping[str, Mapping[str, Cell]]
    plot: Callable[[Table], Figure] | None = None

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for cells in self.rows.values() for column in cells))

    def markdown(self) -> str:
        columns = self.columns
        grid = [["", *columns], ["---"] * (len(columns) + 1)]
        grid += [[name, *(_written(cells.get(column)) for column in columns)] for name, cells in self.rows.items()]
        lines = "\n".join(f"| {' | '.join(line)} |" for line in grid)
        return f"## {self.title}\n\n{self.note}\n\n{lines}\n"


def by_figure(
    variants: Mapping[str, Mapping[str, Mapping[str, Estimate]]], figure: str
) -> dict[str, dict[str, Estimate]]:
    """One figure out of each variant's estimates, as a row a variant and a column a track."""
    rows = {
        variant: {track: figures[figure] for track, figures in tracks.items() if figure in figures}
        for variant, tracks in variants.items()
    }
    return {variant: cells for variant, cells in rows.items() if cells}


def _written(cell: Cell | None) -> str:
    match cell:
        case Estimate(value, low, high, count):
            return f"**{100 * value:.1f}** ({100 * low:.1f} to {100 * high:.1f}; n={count})"
        case float():
            return f"{100 * cell:.1f}"
        case int():
            return str(cell)
    return ""
