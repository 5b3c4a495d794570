"""The API's answers, for a person."""

from collections.abc import Sequence

from rich.text import Text

from app.cli.output import Json, plain, print_table, say
from app.phrases import by_chance

_VERDICT_STYLES = {"match": "bold red", "inconclusive": "bold yellow", "no_match": "bold"}


def verdict(result: Json) -> Text:
    return plain(result["verdict"].replace("_", " "), _VERDICT_STYLES[result["verdict"]])


def bits(candidate: Json) -> str:
    return f"{round(128 * candidate['bit_accuracy'])}/128"


def show_left_out(files: Sequence[Json]) -> None:
    for file in files:
        if not file["accepted"]:
            named = file["detail"].startswith(file["filename"])
            say(f"Left out: {file['detail']}" if named else f"Left out: {file['filename']}. {file['detail']}", "yellow")


def show_registration(unit: Json) -> None:
    show_left_out(unit["works"])
    say(f"Registered “{unit['title']}”, with {unit['work_count']} of {len(unit['works'])} files as works.", "bold")
    say(f"  unit        {unit['id']}")
    say(f"  watermark   {unit['watermark']}")
    if unit["identifier"]:
        say(f"  identifier  {unit['identifier']}")
        say("Keep the identifier. The registry does not store it, and you need it to make a claim.", "yellow")


def show_outcome(unit: Json, files: Sequence[Json]) -> None:
    say(f"The unit is {unit['state']}. {unit['detail'] or ''}".strip(), "bold")
    if report := unit["distinctiveness"]:
        if report["recognised"] is not None:
            say(f"  It recognises {report['recognised']} of its {report['works']} works when each is left out.")
        say(f"  It matches {report['cohort_match_rate']:.1%} of the cohort of unregistered manners and things.")
        if apart := [file["filename"] for file in files if file["accepted"] and file["work_id"] in report["outliers"]]:
            say(f"  These works stand apart: {', '.join(apart)}")
        for advice in report["advice"]:
            say(f"  {advice}")


def show_verification(result: Json) -> None:
    say(f"{result['filename']}: {verdict(result)}", _VERDICT_STYLES[result["verdict"]])
    say(result["summary"])
    say(f"Stored as {result['id']}.", "dim")
    if result["frame"] is not None:
        say(f"Read from frame {result['frame']} of the animation (the first is 0).")
    for candidate in result["candidates"]:
        if copy := candidate["copy_of"]:
            corners = ", ".join(f"({x:.0%}, {y:.0%})" for x, y in copy["corners"])
            say(f"{copy['filename']} lies{' mirrored' if copy['mirrored'] else ''} with its corners at {corners}.")
    if result["candidates"]:
        print_table(
            ["unit", "basis", "score", "by chance", "bits", "matched"],
            (
                [
                    c["title"],
                    c["basis"],
                    f"{c['score']:.3f}",
                    by_chance(c["false_match_rate"], result["fresh_test"]),
                    bits(c),
                    _yes(c["matched"]),
                ]
                for c in result["candidates"]
            ),
        )


def _yes(flag: bool) -> str:
    return "yes" if flag else "no"
