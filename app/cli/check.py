"""`zmark check` and `zmark log`: for whoever does not take the registry's word. Neither needs an account."""

import hashlib
import mimetypes
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.client import Client, files_under
from app.cli.output import AsJson, Yes, complain, confirm_for_good, print_json, say
from app.cli.remote import LOCAL_URL, IdentifierFile, Key, Url

if TYPE_CHECKING:
    from cryptography.x509 import Certificate

    from app.evidence.pins import Pins

log = typer.Typer(help="Read and follow a registry's public log.", no_args_is_help=True)

_STYLES = {"passed": "green", "failed": "bold red", "skipped": "dim"}

PublicKeys = Annotated[
    list[str],
    typer.Option(
        "--public-key",
        "--key",
        help="The registry's key, got from the registry: a file from `zmark log keys`, a PEM file, or 64 hex digits.",
        show_default=False,
    ),
]


def check(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A JSON, PDF or zip from a registry.")],
    public_keys: PublicKeys,
    images: Annotated[
        list[Path] | None, typer.Option("--image", exists=True, help="A file, or a folder, that it should name.")
    ] = None,
    identifier: Annotated[str | None, typer.Option(help="The secret identifier z, as text.")] = None,
    identifier_file: IdentifierFile = None,
    authorities: Annotated[
        list[Path] | None,
        typer.Option("--authority", exists=True, dir_okay=False, help="A timestamping authority's root, as PEM."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check a certificate or a report, offline. The exit status is 1 if it fails."""
    from app.evidence.check import Extras
    from app.evidence.check import check as check_file

    pins = _pins(public_keys)
    extras = Extras(_roots(authorities or []), _hashes(images or []), _identifier(identifier, identifier_file))
    with file.open("rb") as opened:
        outcome = check_file(opened, pins, extras)
    if as_json:
        print_json(outcome.model_dump(mode="json"))
    else:
        for step in outcome.steps:
            say(f"{step.status:8} {step.name:11} {step.detail}", _STYLES[step.status])
        say(outcome.summary if outcome.passed else "The check failed.", "bold")
        for sentence in outcome.wording.finding if outcome.wording else []:
            say(f"It says: {sentence}")
    raise typer.Exit(0 if outcome.passed else 1)


@log.command()
def keys(url: Url = LOCAL_URL) -> None:
    """Print the registry's public keys. Save them in a file, for --public-key."""
    print_json(Client(url).call("GET", "/v1/log/keys"))


@log.command()
def checkpoint(
    public_keys: PublicKeys,
    since: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="An earlier checkpoint, certificate or report.")
    ] = None,
    url: Url = LOCAL_URL,
) -> None:
    """Print the latest checkpoint, if it is signed, and if the log has only grown since an earlier one."""
    from app.evidence import monitor
    from app.evidence.pins import Rejected

    pins, client = _pins(public_keys), Client(url)
    try:
        print_json(monitor.follow(lambda path, params: client.call("GET", path, params=params), pins, since))
    except Rejected as rejection:
        complain(str(rejection))
        raise typer.Exit(1) from rejection


@log.command()
def replace_key(
    key: Key,
    compromised: Annotated[
        bool, typer.Option("--compromised", help="Also disown all that the old key signed.")
    ] = False,
    yes: Yes = False,
    url: Url = LOCAL_URL,
) -> None:
    """For admins: sign with a new key from now on."""
    confirm_for_good("Disown all that the signing key has signed" if compromised else "Replace the signing key", yes)
    ring = Client(url, key).call("POST", "/v1/log/keys", json={"compromised": compromised})
    say(f"The registry now signs with key {ring['keys'][0]['id']}. Checkers need its list of keys again.")


def _pins(sources: Sequence[str]) -> Pins:
    from app.evidence.pins import HEX_KEY, Pins, read_pins

    pins = []
    for source in sources:
        try:
            pins += read_pins(source.encode() if HEX_KEY.fullmatch(source) else Path(source).read_bytes())
        except (OSError, ValueError) as error:
            advice = "Give a file from `zmark log keys`, an Ed25519 key as PEM, or its 64 hex digits."
            raise typer.BadParameter(f"{source} is not a key. {advice}", param_hint="--public-key") from error
    return Pins(pins)


def _roots(paths: Sequence[Path]) -> list[Certificate]:
    from cryptography.x509 import load_pem_x509_certificates

    try:
        return [root for path in paths for root in load_pem_x509_certificates(path.read_bytes())]
    except ValueError as error:
        raise typer.BadParameter("Give certificates as PEM.", param_hint="--authority") from error


def _hashes(paths: Sequence[Path]) -> dict[str, str]:
    """A folder's captions and other texts are passed over. A file that is named must be in the document."""
    hashes = {}
    for _, path in files_under(paths):
        kind = mimetypes.guess_type(path.name)[0] or ""
        if path in paths or not kind.startswith(("text/", "application/json")):
            with path.open("rb") as file:
                hashes[str(path)] = hashlib.file_digest(file, "sha256").hexdigest()
    if paths and not hashes:
        raise typer.BadParameter("There are no images there.", param_hint="--image")
    return hashes


def _identifier(text: str | None, file: Path | None) -> bytes | None:
    if text is None:
        return file.read_bytes() if file else None
    if file:
        raise typer.BadParameter("Give --identifier or --identifier-file, not both.")
    from models.watermark import canonical_text

    return canonical_text(text)
