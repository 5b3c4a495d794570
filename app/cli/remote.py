"""Commands that talk to a registry over its REST API."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from app.cli import reports
from app.cli.client import Client, Refused, files_under
from app.cli.output import AsJson, Json, Yes, complain, confirm_for_good, print_json, print_table, progress_bar, say

LOCAL_URL = "http://127.0.0.1:8000"
_FILE_REFUSALS = (413, 422)

Url = Annotated[str, typer.Option(envvar="ZMARK_URL", help="The registry's address.")]
Key = Annotated[str, typer.Option(envvar="ZMARK_API_KEY", help="Your API key.", show_default=False)]
UnitId = Annotated[str, typer.Argument(help="A unit's id, from `zmark units`.")]
OneUnit = Annotated[str | None, typer.Option(help="Test against this unit alone: the stronger test.")]
Source = Annotated[str | None, typer.Option(help="Where the images came from. Reports show it as your word.")]
Identifier = Annotated[str | None, typer.Option(envvar="ZMARK_IDENTIFIER", help="The secret identifier z, as text.")]
IdentifierFile = Annotated[
    Path | None, typer.Option(exists=True, dir_okay=False, help="The secret identifier z, as any file.")
]


def register(
    folder: Annotated[Path, typer.Argument(exists=True, help="A folder of works, a zip, or one image.")],
    key: Key,
    title: Annotated[str | None, typer.Option(help="The folder's name if left out.")] = None,
    kind: Annotated[Literal["style", "subject"], typer.Option(help="A manner, or a character or object.")] = "style",
    identifier: Identifier = None,
    identifier_file: IdentifierFile = None,
    watermark: Annotated[str | None, typer.Option(help="32 hex digits, or any text.")] = None,
    allow_surrogate: Annotated[
        bool, typer.Option("--allow-surrogate", help="Let the registry tune a temporary generator on the works.")
    ] = False,
    wait: Annotated[bool, typer.Option(help="Wait for the computation.")] = True,
    url: Url = LOCAL_URL,
    as_json: AsJson = False,
) -> None:
    """Register works as one unit. The identifier and the watermark are generated if left out."""
    if not (works := dict(files_under([folder]))):
        raise typer.BadParameter(f"{folder} holds no files.")
    client = Client(url, key)
    fields = {"title": title or folder.resolve().name, "kind": kind, "identifier": identifier, "watermark": watermark}
    try:
        unit = client.register(works, fields | {"allow_surrogate": allow_surrogate}, identifier_file)
    except Refused as refusal:
        for file in refusal.problem.get("works", [])[1:]:  # the refusal itself quotes the first
            complain(file["detail"])
        raise
    if not as_json:
        reports.show_registration(unit)
    try:
        if wait:
            unit |= client.settled(unit["id"])
    finally:  # a generated identifier must not be lost to an interrupted wait
        if as_json:
            print_json(unit)
        else:
            reports.show_outcome(unit, unit["works"])
    if unit["state"] in ("failed", "withdrawn"):
        raise typer.Exit(1)


def verify(
    images: Annotated[list[Path], typer.Argument(exists=True, help="Images, or folders of them.")],
    key: Key,
    unit: OneUnit = None,
    source: Source = None,
    candidates: Annotated[int, typer.Option(min=1, max=100, help="How many units to list.")] = 5,
    url: Url = LOCAL_URL,
    as_json: AsJson = False,
) -> None:
    """Test images against the registered units."""
    if not (paths := [path for _, path in files_under(images)]):
        raise typer.BadParameter("There are no files to verify.")
    client = Client(url, key)
    results: list[Json] = []
    try:
        with progress_bar() as bar:
            for path in bar.track(paths, description="verifying"):
                results.append(_verified(client, path, {"unit_id": unit, "candidates": candidates, "source": source}))
    finally:  # a quota or a lost connection must not take the earlier results with it
        _show_verifications(results, as_json)
    if any("problem" in result for result in results):
        raise typer.Exit(1)


def rerun(
    verification_id: Annotated[str, typer.Argument(help="The id of an earlier verification of yours.")],
    key: Key,
    unit: OneUnit = None,
    url: Url = LOCAL_URL,
    as_json: AsJson = False,
) -> None:
    """Test a stored suspect again, against the units of today."""
    result = Client(url, key).call("POST", f"/v1/verifications/{verification_id}/rerun", json={"unit_id": unit})
    if as_json:
        print_json(result)
    else:
        reports.show_verification(result)


def _verified(client: Client, image: Path, fields: Json) -> Json:
    try:
        return client.send_image("/v1/verifications", image, fields)
    except Refused as refusal:
        if refusal.status not in _FILE_REFUSALS:
            raise
        return {"filename": image.name, "problem": refusal.problem}


def _show_verifications(results: list[Json], as_json: bool) -> None:
    if as_json:
        print_json(results)
        return
    for result in results:
        if "problem" in result:
            complain(result["problem"]["detail"])
        else:
            reports.show_verification(result)


def claim(
    unit: UnitId,
    image: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    key: Key,
    identifier: Identifier = None,
    identifier_file: IdentifierFile = None,
    url: Url = LOCAL_URL,
    as_json: AsJson = False,
) -> None:
    """Read your watermark out of an image, by presenting the unit's identifier."""
    if identifier is None and identifier_file is None:
        identifier = typer.prompt("Identifier", hide_input=True, err=True)
    answer = Client(url, key).send_image(f"/v1/units/{unit}/claims", image, {"identifier": identifier}, identifier_file)
    if as_json:
        print_json(answer)
    elif answer["proved"]:
        say(f"Proved. The image reads {answer['watermark']}.", "bold")
        reports.show_verification(answer["verification"])
    elif answer["verification"]["verdict"] == "match":
        say("Not proved: the image matches, but that is not the unit's identifier.", "bold")
    else:
        say(f"Not proved. {answer['verification']['summary']}", "bold")
    raise typer.Exit(0 if answer["proved"] else 1)


def units(key: Key, url: Url = LOCAL_URL, as_json: AsJson = False) -> None:
    """List units."""
    found = list(Client(url, key).every("/v1/units"))
    if as_json:
        print_json(found)
    else:
        rows = ([unit["id"], unit["title"], unit["kind"], unit["work_count"], unit["state"]] for unit in found)
        print_table(["id", "title", "kind", "works", "state"], rows)


def withdraw(unit: UnitId, key: Key, yes: Yes = False, url: Url = LOCAL_URL, as_json: AsJson = False) -> None:
    """Take a unit out of every later search, for good."""
    confirm_for_good(f"Withdraw {unit}", yes)
    withdrawn = Client(url, key).call("DELETE", f"/v1/units/{unit}")
    if as_json:
        print_json(withdrawn)
    else:
        say(f"Withdrew “{withdrawn['title']}”.")
