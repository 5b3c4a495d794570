"""The output folder: a Markdown page a section, its plots, and one JSON file of every figure."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from benchmarks.accuracy.tables import Table

_PREFACE = (
    "Figures are percentages, with a 95% interval and the number of observations. Where images share a unit, the "
    "interval resamples whole units, and for a rate it is never narrower than Wilson's."
)


def write_section(out: Path, name: str, tables: Sequence[Table], method_version: str) -> None:
    """Replace one section, and leave those of earlier runs. Each names the method that it measured."""
    out.mkdir(parents=True, exist_ok=True)
    tables = [table for table in tables if table.rows]
    parts = [f"# {name.capitalize()}\n\nMethod `{method_version}`. {_PREFACE}\n"]
    for table in tables:
        parts.append(table.markdown())
        if table.plot:
            image = re.sub(r"\W+", "-", f"{name} {table.title}".lower()) + ".png"
            table.plot(table).savefig(out / image)
            parts.append(f"![{table.title}]({image})\n")
    (out / f"{name}.md").write_text("\n".join(parts), encoding="utf-8")

    results = out / "results.json"
    sections = json.loads(results.read_text()) if results.exists() else {}
    sections[name] = {"method_version": method_version, "tables": {table.title: table.rows for table in tables}}
    results.write_text(json.dumps(sections, indent=1, default=asdict))
