"""Commands that fetch certificates and reports from a registry, and that erase."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from app.cli.client import Client
from app.cli.output import AsJson, Json, Yes, confirm_for_good, print_json, say
from app.cli.remote import LOCAL_URL, Key, UnitId, Url

Output = Annotated[
    Path | None, typer.Option("--output", "-o", dir_okay=False, help="A new file, ending in .pdf, .json or .zip.")
]
Format = Annotated[
    Literal["pdf", "json", "zip"] | None,
    typer.Option(help="As the output's name ends, or else pdf. A zip adds the images and the proofs."),
]


def certificate(
    unit: UnitId,
    key: Key,
    output: Output = None,
    format: Format = None,
    with_commitment: Annotated[
        bool, typer.Option("--with-commitment", help="Let its holder test an identifier, and so guess at a weak one.")
    ] = False,
    url: Url = LOCAL_URL,
) -> None:
    """Save a unit's signed certificate."""
    path = f"{_address(unit, 'unit')}/certificate"
    _save(Client(url, key), path, f"certificate-{unit}", output, format, {"with_commitment": with_commitment})


def report(
    result: Annotated[str, typer.Argument(help="A verification's or an audit's id.")],
    key: Key,
    output: Output = None,
    format: Format = None,
    url: Url = LOCAL_URL,
) -> None:
    """Save the signed report on a verification or an audit."""
    path = f"{_address(result, 'verification', 'audit')}/report"
    _save(Client(url, key), path, f"report-{result}", output, format, {})


def erase(
    id: Annotated[str, typer.Argument(help="An account's, a unit's, a verification's or an audit's id.")],
    key: Key,
    image: Annotated[int | None, typer.Option(min=0, help="Only the audit's image at this position, from 0.")] = None,
    everywhere: Annotated[
        bool, typer.Option("--everywhere", help="Erase a suspect from everybody's other searches too.")
    ] = False,
    yes: Yes = False,
    url: Url = LOCAL_URL,
    as_json: AsJson = False,
) -> None:
    """For admins: erase something for good, with its files. The log still verifies."""
    if image is None:
        path, what = _address(id, "account", "unit", "verification", "audit"), id
    else:
        path, what = f"{_address(id, 'audit')}/images/{image}", f"image {image} of {id}"
    if everywhere and image is None and not id.startswith("verification_"):
        raise typer.BadParameter(
            "It is for one suspect: a verification, or an audit's --image.", param_hint="--everywhere"
        )
    confirm_for_good(f"Erase {what}", yes)
    erased = Client(url, key).call("POST", f"{path}/erasure", params={"everywhere": everywhere})
    if as_json:
        print_json(erased)
        return
    say(erased["summary"])
    for holder in erased["still_held_by"]:
        say(f"  Still held by {holder}")


def _address(id: str, *kinds: str) -> str:
    """An id begins with its kind."""
    kind, _, digits = id.partition("_")
    if kind not in kinds or not (digits.isascii() and digits.isalnum()):
        raise typer.BadParameter(f"That id should begin with {' or '.join(f'{kind}_' for kind in kinds)}.")
    return f"/v1/{kind}s/{id}"


def _save(client: Client, path: str, stem: str, output: Path | None, format: str | None, params: Json) -> None:
    format = format or (output.suffix[1:].lower() if output else "pdf")
    if format not in ("pdf", "json", "zip"):
        raise typer.BadParameter("End its name in .pdf, .json or .zip, or give --format.", param_hint="--output")
    output = output or Path(f"{stem}.{format}")
    try:
        file = output.open("xb")  # an earlier document may be evidence
    except OSError as error:
        raise typer.BadParameter(f"{output}: {error.strerror}. Name a new file.", param_hint="--output") from error
    try:
        with file:
            client.download(path, file, params | {"format": format})
    except BaseException:
        output.unlink()
        raise
    say(f"Saved {output}.")
