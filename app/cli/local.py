"""Commands that run the method on local folders, with no server or account."""

import io
import secrets
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli.client import files_under
from app.cli.output import AsJson, Json, complain, print_json, print_table, progress_bar, say
from app.cli.reports import verdict
from app.phrases import odds

if TYPE_CHECKING:
    from models.intake import Picture

Device = Annotated[str, typer.Option(envvar="ZMARK_DEVICE", help="auto, cpu or cuda.")]
Fitted = Annotated[
    Path | None,
    typer.Option(envvar="ZMARK_FITTED_DIR", exists=True, file_okay=False, help="A method that `zmark fit` wrote."),
]


def compare(
    works: Annotated[Path, typer.Argument(exists=True, help="A folder or zip of one artist's works.")],
    suspects: Annotated[Path, typer.Argument(exists=True, help="A folder or zip of images to test, or one image.")],
    kind: Annotated[Literal["style", "subject"], typer.Option(help="A manner, or a character or object.")] = "style",
    device: Device = "auto",
    fitted: Fitted = None,
    proxies: Annotated[int | None, typer.Option(envvar="ZMARK_PROXIES", min=0, help="How many to make.")] = None,
    as_json: AsJson = False,
) -> None:
    """Test images against a folder of works, on this machine. Nothing is stored."""
    from models.index import Index
    from models.intake.limits import MAX_WORKS_PER_UNIT
    from models.method import Method
    from models.search import search
    from models.types import Kind
    from models.watermark import Watermark

    refused: list[Json] = []
    count = sum(1 for _ in _distinct(_pictures(works, refused)))
    if not 0 < count <= MAX_WORKS_PER_UNIT:
        raise typer.BadParameter(f"{works} holds {count} readable images, and a unit takes 1 to {MAX_WORKS_PER_UNIT}.")
    method = Method.load(device, fitted, bulk=True)
    with progress_bar() as bar:
        task = bar.add_task("Computing the unit", total=1)
        unit = method.compute_unit(
            _distinct(_pictures(works, [])),  # read again, so that only a few are in memory
            count,
            Kind(kind),
            secrets.token_bytes(32),
            Watermark.generate(),
            proxies,
            lambda done, _stage: bar.update(task, completed=done),
        )
        index = Index(method, {"works": unit.artefact})
        results = []
        for name, suspect in bar.track(method.examine_each(_pictures(suspects, refused)), description="Comparing"):
            finding = search(index, suspect, lambda _unit, work: unit.local_features[work])
            best = finding.candidates[0]
            results.append(
                {
                    "filename": name,
                    "verdict": finding.verdict,
                    "basis": best.basis,
                    "score": best.score,
                    "false_match_rate": best.false_match_rate,
                    "nearest_work": best.nearest_work_id,
                    "copy": best.copy and asdict(best.copy),
                }
            )
    for file in refused:
        complain(f"Left out: {file['detail']}")
    if not results:
        raise typer.BadParameter(f"{suspects} holds no image that can be read.")
    if as_json:
        report = asdict(unit.distinctiveness)
        print_json(
            {"method_version": method.version, "distinctiveness": report, "results": results, "refused": refused}
        )
    else:
        _show_comparison(results, unit.distinctiveness.advice, method.config.match_rate)


def fit(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="Images as SOURCE/ARTIST/FILE.")],
    out: Annotated[Path, typer.Argument(file_okay=False, help="Where to write; models/fitted is what ships.")],
    style_encoder: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="Describe manners with what `zmark pretrain` wrote."),
    ] = None,
    device: Device = "auto",
) -> None:
    """Refit the method's projections, cohorts and calibration from labelled images."""
    from models.diffusion import UnusableModel
    from models.fitting import fit_method
    from models.fitting.corpus import UnfitCorpus

    with progress_bar() as bar:
        task = bar.add_task("Fitting", total=1)

        def progress(done: float, stage: str) -> None:
            bar.update(task, completed=done, description=stage)

        try:
            if style_encoder:
                from models.diffusion.fitting import fit_on_style_encoder

                version = fit_on_style_encoder(style_encoder, folder, out, device, progress)
            else:
                version = fit_method(folder, out, device, progress)
        except (UnfitCorpus, UnusableModel) as fault:
            raise typer.BadParameter(str(fault)) from fault
    say(f"Wrote method {version} to {out}.")


def _pictures(path: Path, refused: list[Json]) -> Iterator[tuple[str, Picture]]:
    from models.intake import Refusal, read_picture, unpack

    for name, file in files_under([path]):
        with file.open("rb") as source:
            for entry in unpack(source, name):
                try:
                    yield entry.name, read_picture(io.BytesIO(entry.read()), entry.name)
                except Refusal as refusal:
                    refused.append({"filename": entry.name, "code": refusal.code, "detail": str(refusal)})


def _distinct(pictures: Iterator[tuple[str, Picture]]) -> Iterator[tuple[str, Picture]]:
    """Each picture once, under a name of its own: two zips may both hold a `1.jpg`."""
    digests, names = set(), Counter[str]()
    for name, picture in pictures:
        if picture.digest not in digests:
            digests.add(picture.digest)
            names[name] += 1
            yield name if names[name] == 1 else f"{name} ({names[name]})", picture


def _show_comparison(results: Sequence[Json], advice: Sequence[str], match_rate: float) -> None:
    print_table(
        ["image", "verdict", "basis", "by chance", "nearest work"],
        ([r["filename"], verdict(r), r["basis"], odds(r["false_match_rate"]), r["nearest_work"]] for r in results),
    )
    matches = sum(result["verdict"] == "match" for result in results)
    say(f"{matches} of {len(results)} match; up to {len(results) * match_rate:.2g} are expected by chance.", "bold")
    say("A match is consistent with the works. It does not show infringement, and no match is no clearance.")
    for sentence in advice:
        say(sentence)
