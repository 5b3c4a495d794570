"""`zmark matches` and `zmark mark`: what has matched an owner's units, through the REST API."""

from typing import Annotated, Literal

import typer

from app.cli.client import Client
from app.cli.output import AsJson, print_json, print_table, say
from app.cli.remote import LOCAL_URL, Key, Url
from app.phrases import by_chance


def matches(
    key: Key,
    unit: Annotated[str | None, typer.Option(help="Only this unit's.")] = None,
    url: Url = LOCAL_URL,
    as_json: AsJson = False,
) -> None:
    """List the matches to your units, in anyone's searches."""
    found = list(Client(url, key).every("/v1/matches", **({"unit_id": unit} if unit else {})))
    if as_json:
        print_json(found)
        return
    print_table(
        ["id", "unit", "date", "found in", "basis", "by chance", "mark"],
        (
            [
                m["id"],
                m["title"],
                m["created_at"][:10],
                m["found_in"],
                m["basis"],
                by_chance(m["false_match_rate"], m["fresh_test"]),
                m["mark"] or "",
            ]
            for m in found
        ),
    )


def mark(
    match_id: Annotated[str, typer.Argument(help="A match's id, from `zmark matches`.")],
    mark: Annotated[Literal["licensed", "own", "none"], typer.Argument(help="`none` takes a mark back.")],
    key: Key,
    note: Annotated[str | None, typer.Option(help="Whoever submitted the image reads it.")] = None,
    url: Url = LOCAL_URL,
    as_json: AsJson = False,
) -> None:
    """Say that a match is a use that you licensed, or your own image."""
    marking = {"mark": None if mark == "none" else mark, "note": note}
    match = Client(url, key).call("PUT", f"/v1/matches/{match_id}/mark", json=marking)
    if as_json:
        print_json(match)
    else:
        say(f"The match to “{match['title']}” is now {match['mark'] or 'unmarked'}.")
