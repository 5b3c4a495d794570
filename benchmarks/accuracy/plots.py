"""Tables as charts."""

import numpy as np
from matplotlib.figure import Figure

from benchmarks.accuracy.metrics import Estimate
from benchmarks.accuracy.tables import Table


def dots(table: Table) -> Figure:
    """A panel a column, with each row's estimate and interval."""
    columns = table.columns
    figure = _figure(table, 2.5 + 1.8 * len(columns), 1.5 + 0.3 * len(table.rows))
    panels = figure.subplots(1, len(columns), sharey=True, squeeze=False)[0]
    for panel, column in zip(panels, columns, strict=True):
        for position, cells in enumerate(table.rows.values()):
            if isinstance(cell := cells.get(column), Estimate):
                panel.plot([100 * cell.low, 100 * cell.high], [position, position], color="C0")
                panel.plot(100 * cell.value, position, "o", color="C0")
        panel.set(title=column, xlabel="%", xlim=(-5, 105), ylim=(len(table.rows) - 0.5, -0.5))
        panel.set_yticks(range(len(table.rows)), list(table.rows))
        panel.grid(alpha=0.3)
    return figure


def against_claims(table: Table) -> Figure:
    """A line a row, for columns named by a claimed rate such as `1%`. An honest line stays under the diagonal."""
    claimed = np.array([float(column.rstrip("%")) for column in table.columns])
    figure = _figure(table, 6, 4.5)
    panel = figure.subplots()
    diagonal = np.geomspace(claimed.min(), claimed.max())
    panel.plot(diagonal, diagonal, "k--", label="as claimed")
    for name, cells in table.rows.items():
        value, low, high = (
            100 * np.array([(c.value, c.low, c.high) for c in cells.values() if isinstance(c, Estimate)]).T
        )
        panel.errorbar(claimed, value, (value - low, high - value), marker="o", capsize=2, label=name)
    panel.set_yscale("symlog", linthresh=claimed.min())  # so that a rate of zero shows
    panel.set(xscale="log", xlabel="claimed false-match rate, %", ylabel="observed, %", ylim=(0, 100))
    panel.legend()
    return figure


def _figure(table: Table, width: float, height: float) -> Figure:
    figure = Figure((width, height), layout="constrained")
    figure.suptitle(table.title)
    return figure
