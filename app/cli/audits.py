"""`zmark audit` and `zmark audits`: many suspects at once, through the REST API."""

import hashlib
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.client import Client, Refused, files_under
from app.cli.local import Device
from app.cli.output import AsJson, Json, complain, err, plain, print_json, print_table, progress_bar, say
from app.cli.remote import LOCAL_URL, Key, OneUnit, Source, Url
from app.phrases import by_chance, counted

if TYPE_CHECKING:
    from PIL import Image

cli = typer.Typer(help="List, read, cancel and repeat your audits and screenings.", no_args_is_help=True)

_MODEL = "Sampling a model on this machine"
_MOST_SAMPLES = 5_000
_FILES_SHOWN = 20

AuditId = Annotated[str, typer.Argument(help="An audit's id, from `zmark audits list`.")]
Wait = Annotated[bool, typer.Option(help="Wait for the result.")]
Csv = Annotated[Path | None, typer.Option(dir_okay=False, writable=True, help="Write a row for each file here.")]


def audit(
    key: Key,
    folder: Annotated[Path | None, typer.Argument(exists=True, help="A folder or zip of one model's outputs.")] = None,
    screening: Annotated[bool, typer.Option("--screening", help="They are from mixed sources: judge each.")] = False,
    unit: OneUnit = None,
    title: Annotated[str | None, typer.Option(help="The folder's name if left out.")] = None,
    source: Source = None,
    csv: Csv = None,
    wait: Wait = True,
    model: Annotated[
        str | None, typer.Option(help="A diffusers model's name or folder.", rich_help_panel=_MODEL)
    ] = None,
    lora: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="A .safetensors file.", rich_help_panel=_MODEL)
    ] = None,
    trigger: Annotated[
        str | None, typer.Option(help="Words to start each prompt with.", rich_help_panel=_MODEL)
    ] = None,
    count: Annotated[int, typer.Option(min=1, max=_MOST_SAMPLES, help="Images to draw.", rich_help_panel=_MODEL)] = 100,
    steps: Annotated[int | None, typer.Option(min=1, help="Denoising steps.", rich_help_panel=_MODEL)] = None,
    seed: Annotated[int, typer.Option(min=0, rich_help_panel=_MODEL)] = 0,
    save: Annotated[
        Path | None, typer.Option(file_okay=False, help="A new folder for the images.", rich_help_panel=_MODEL)
    ] = None,
    device: Device = "auto",
    url: Url = LOCAL_URL,
    as_json: AsJson = False,
) -> None:
    """Audit a model by its outputs, which it can draw here, or screen a mixed pile of images."""
    if folder and (model or lora or trigger or save):
        raise typer.BadParameter("Give a folder or --model, not both. --lora, --trigger and --save need --model.")
    if csv and not wait:
        raise typer.BadParameter("--csv needs the result. Get it later, with `zmark audits show ID --csv FILE`.")
    client = Client(url, key)
    client.call("GET", f"/v1/units/{unit}" if unit else "/v1/account")  # fail before drawing or packing anything
    if model:
        folder = _draw(model, count, lora, trigger, device, steps, seed, save)
        source = source or _recipe(model, lora, trigger, seed)
    elif folder is None:
        raise typer.BadParameter("Give a folder of images, or --model.")
    if not (images := dict(files_under([folder]))):
        raise typer.BadParameter(f"{folder} holds no files.")
    fields = {"kind": "screening" if screening else "audit", "unit_id": unit, "source": source}
    try:
        submitted = client.send_images("/v1/audits", images, fields | {"title": title or folder.resolve().name[:200]})
    except Refused as refusal:
        for file in refusal.problem.get("images", [])[1:]:  # the refusal itself quotes the first
            complain(file["detail"])
        raise
    _follow(client, submitted, wait, csv, as_json)


@cli.command("list")
def list_audits(key: Key, url: Url = LOCAL_URL, as_json: AsJson = False) -> None:
    """List your audits and screenings, newest first."""
    found = list(Client(url, key).every("/v1/audits"))
    if as_json:
        print_json(found)
    else:
        rows = ([a["id"], a["title"] or "", a["kind"], a["files"], a["state"], a["created_at"][:10]] for a in found)
        print_table(["id", "title", "kind", "files", "state", "sent"], rows)


@cli.command()
def show(
    audit_id: AuditId, key: Key, csv: Csv = None, wait: Wait = True, url: Url = LOCAL_URL, as_json: AsJson = False
) -> None:
    """Print an audit's result."""
    client = Client(url, key)
    _follow(client, client.call("GET", f"/v1/audits/{audit_id}"), wait, csv, as_json)


@cli.command()
def cancel(audit_id: AuditId, key: Key, url: Url = LOCAL_URL, as_json: AsJson = False) -> None:
    """Stop an audit. Its images stay, and can be run again."""
    cancelled = Client(url, key).call("POST", f"/v1/audits/{audit_id}/cancel")
    if as_json:
        print_json(cancelled)
    else:
        say(f"Cancelled {cancelled['id']}.")


@cli.command()
def rerun(
    audit_id: AuditId, key: Key, unit: OneUnit = None, wait: Wait = True, url: Url = LOCAL_URL, as_json: AsJson = False
) -> None:
    """Run an audit's stored images again, against the units of today."""
    client = Client(url, key)
    _follow(client, client.call("POST", f"/v1/audits/{audit_id}/rerun", json={"unit_id": unit}), wait, None, as_json)


def _draw(
    model: str,
    count: int,
    lora: Path | None,
    trigger: str | None,
    device: str,
    steps: int | None,
    seed: int,
    save: Path | None,
) -> Path:
    """The images are kept, since they can take hours: after any failure, the folder can be audited as it is."""
    folder = save or Path(time.strftime("samples-%Y%m%d-%H%M%S"))
    if folder.exists() and any(folder.iterdir()):
        raise typer.BadParameter(f"{folder} is not empty, and its files would join the audit.", param_hint="--save")
    from models.diffusion import UnusableModel
    from models.diffusion.sampling import sample_model

    try:
        _keep(
            sample_model(model, count, lora=lora, trigger=trigger, device=device, steps=steps, seed=seed), count, folder
        )
    except UnusableModel as fault:
        raise typer.BadParameter(str(fault)) from fault
    return folder


def _keep(pictures: Iterator[Image.Image], count: int, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    err.print(plain(f"Drawing {count} images into {folder}."), soft_wrap=True)
    with progress_bar() as bar:
        for number, picture in enumerate(bar.track(pictures, count, description="drawing")):
            picture.save(folder / f"{number:04}.png")


def _recipe(model: str, lora: Path | None, trigger: str | None, seed: int) -> str:
    """How the images were made, without the paths of the user's machine."""
    parts = [f"Drawn by the submitter from {Path(model).resolve().name if Path(model).is_dir() else model}"]
    if lora:
        with lora.open("rb") as file:
            parts.append(f"LoRA {lora.name} (SHA-256 {hashlib.file_digest(file, 'sha256').hexdigest()})")
    if trigger:
        parts.append(f"trigger “{trigger}”")
    return ", ".join([*parts, f"seed {seed}"])


def _follow(client: Client, audit: Json, wait: bool, csv: Path | None, as_json: bool) -> None:
    path = f"/v1/audits/{audit['id']}"
    if not as_json:
        say(f"{audit['kind'].capitalize()} {audit['id']}, of {counted(audit['files'], 'file')}.")
    try:
        if wait:
            audit = client.finished(path)
    finally:  # an interrupted wait must not take the id with it
        if as_json:
            print_json(audit)
    if not as_json:
        _show(client, audit)
    if csv and audit["result"]:
        try:
            csv.write_bytes(client.fetch("GET", f"{path}/images.csv").content)
        except OSError as error:
            raise typer.BadParameter(f"{csv} can't be written: {error.strerror}.", param_hint="--csv") from error
    if audit["state"] in ("failed", "cancelled"):
        raise typer.Exit(1)


def _show(client: Client, audit: Json) -> None:
    if (result := audit["result"]) is None:
        say(f"It is {audit['state']}. {audit['job']['error'] or ''}".strip(), "bold")
        return
    images = f"/v1/audits/{audit['id']}/images"
    refused = client.call("GET", images, params={"refused": True, "limit": _FILES_SHOWN})
    for file in refused["items"]:
        say(f"Left out: {file['refusal']}", "yellow")
    if refused["next"] is not None:
        say("More were left out: --csv lists them all.", "yellow")
    say(result["summary"], "bold")
    fresh = audit["fresh_test"]
    if audit["units"]:
        _show_units(audit["units"], fresh)
    elif matched := list(client.every(images, verdict="match")):
        rows = ([m["filename"], m["title"], m["basis"], by_chance(m["false_match_rate"], fresh)] for m in matched)
        print_table(["image", "unit", "basis", "by chance"], rows)


def _show_units(units: list[Json], fresh: bool) -> None:
    print_table(
        ["unit", "basis", "matched", "by chance", "share", "95% interval", "Avg acc", "t@k@100%wd"],
        (
            [
                unit["title"],
                unit["basis"],
                "yes" if unit["matched"] else "no",
                by_chance(unit["false_match_rate"], fresh),
                f"{unit['share']:.0%}",
                f"{unit['share_low']:.0%} to {unit['share_high']:.0%}",
                f"{unit['average_accuracy']:.0%}",
                f"{unit['all_bits_share']:.0%}",
            ]
            for unit in units
        ),
    )
    for unit in (unit for unit in units if unit["matched"]):
        bins = ", ".join(f"{b['low']:.0%} to {b['high']:.0%}: {b['images']}" for b in unit["distribution"])
        say(f"“{unit['title']}”, {unit['unit_id']}")
        say(f"  images by their share of right bits: {bins}")
        say(f"  strongest: {', '.join(example['filename'] for example in unit['examples'])}")
