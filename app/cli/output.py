"""The terminal. Results go to stdout; progress and complaints go to stderr. Users' text is never markup."""

import json
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import typer
from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

Json = dict[str, Any]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]

out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)

_UNBROKEN = 13  # a table may outgrow the terminal, but no date, rate or word this long is cut in two
_CONTROLS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0), *range(0xD800, 0xE000)], "\N{REPLACEMENT CHARACTER}")


def plain(text: object, style: str = "") -> Text:
    """`text` with nothing left in it that a terminal would obey."""
    return Text(str(text).translate(_CONTROLS), style)


def say(text: str, style: str = "") -> None:
    out.print(plain(text, style), soft_wrap=True)


def complain(text: str) -> None:
    err.print(plain(text, "red"), soft_wrap=True)


def confirm_for_good(deed: str, yes: bool) -> None:
    if not yes:
        typer.confirm(f"{deed}? It cannot be undone.", abort=True, err=True)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    cells = [[cell if isinstance(cell, Text) else plain(cell) for cell in row] for row in rows]
    for column, *below in zip(columns, *cells, strict=True):
        word = max((len(word) for cell in (column, *below) for word in str(cell).split()), default=0)
        table.add_column(column, overflow="fold", min_width=word if column == "id" else min(word, _UNBROKEN))
    for row in cells:
        table.add_row(*row)
    out.print(table, crop=False)


def progress_bar() -> Progress:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    return Progress(*columns, console=err, transient=True, disable=not err.is_terminal)
