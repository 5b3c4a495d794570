"""Register three manners with a throwaway registry, and verify mimics, a copy and unrelated pictures."""

import secrets
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageOps

from app.accounts import service as accounts
from app.accounts.roles import Role
from app.accounts.schemas import NewAccount
from app.cli import reports
from app.cli.client import Client
from app.cli.output import Json, err, print_table, say
from app.demo.launch import launched
from app.demo.painter import MANNERS, paint, unrelated
from app.phrases import odds
from app.registry import Registry
from app.settings import Settings

_REGISTERED = MANNERS[:3]
_WORKS_EACH = 8
_UNSEEN_SEED = 100


def run() -> None:
    say("This demo paints its own sample pictures. The registry, its API and its encoder are the real ones.", "bold")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        registry = Registry(Settings(data_dir=folder / "data"))
        keys = [accounts.create(registry, NewAccount(name=role, role=role)) for role in (Role.ARTIST, Role.REGULATOR)]
        registry.db.engine.dispose()
        settings = {"ZMARK_DATA_DIR": str(folder / "data"), "ZMARK_DEVICE": registry.settings.device}
        with launched(settings, folder / "server.log") as server:
            say("Starting a registry. Its first start downloads and prepares the encoder, which takes a few minutes.")
            with err.status("Starting"):
                server.wait_until_ready()
            artist, regulator = (Client(server.url, key.api_key) for key in keys)
            identifier = secrets.token_hex(16)
            units = [_register(artist, folder, manner, identifier) for manner in _REGISTERED]
            _verify(regulator, folder)
            _claim(artist, folder, units[0], identifier)
    _show_next_steps()


def _saved(image: Image.Image, folder: Path, name: str) -> Path:
    image.save(path := folder / f"{name}.jpg", quality=92)
    return path


def _register(artist: Client, folder: Path, manner: str, identifier: str) -> Json:
    works = [_saved(paint(manner, seed), folder, f"{manner} {seed}") for seed in range(_WORKS_EACH)]
    unit = artist.register({path.name: path for path in works}, {"title": manner, "identifier": identifier})
    unit = artist.settled(unit["id"])
    say(f"Registered {len(works)} works as “{manner}”: {unit['state']}, with watermark {unit['watermark']}.")
    return unit


def _suspects() -> Iterator[tuple[str, Image.Image]]:
    for manner in _REGISTERED:
        yield f"{manner} mimic", paint(manner, _UNSEEN_SEED)
    yield "mirrored crop", ImageOps.mirror(ImageOps.crop(paint(_REGISTERED[0], 0), 40))
    yield "another manner", paint(MANNERS[-1], _UNSEEN_SEED)
    for seed in (1, 2):
        yield f"unrelated {seed}", unrelated(seed)


def _verify(regulator: Client, folder: Path) -> None:
    rows = []
    for name, image in _suspects():
        result = regulator.send_image("/v1/verifications", _saved(image, folder, name), {})
        best = result["candidates"][0]
        nearest = ("", "") if result["verdict"] == "no_match" else (best["title"], best["basis"])
        rows.append([name, reports.verdict(result), *nearest, odds(best["false_match_rate"]), reports.bits(best)])
    say("")
    say("A regulator verifies pictures. A mimic is a new picture in a registered manner.", "bold")
    print_table(["suspect", "verdict", "unit", "basis", "by chance", "bits"], rows)


def _claim(artist: Client, folder: Path, unit: Json, identifier: str) -> None:
    say(f"The owner of “{unit['title']}” claims its mimic.", "bold")
    mimic = _saved(paint(unit["title"], _UNSEEN_SEED), folder, "mimic")
    for which, presented in (("the right", identifier), ("a wrong", "a guess")):
        claim = artist.send_image(f"/v1/units/{unit['id']}/claims", mimic, {"identifier": presented})
        read = reports.bits(claim["verification"]["candidates"][0])
        say(f"  With {which} identifier: {read} bits, {claim['watermark'] or 'no watermark'}")


def _show_next_steps() -> None:
    zmark = "zmark" if shutil.which("zmark") else shlex.quote(sys.argv[0])
    say("")
    say("Real mimics are harder to recognise than these. To try folders of your own, with no server:", "bold")
    say(f"  {zmark} compare MY_WORKS SUSPECTS")
    say("Or with a registry that lasts:", "bold")
    say(f"  {zmark} accounts create --role artist --name NAME    (then run the line that it prints)")
    say(f"  {zmark} serve                                        (in another terminal)")
    say(f"  {zmark} register MY_WORKS")
    say(f"  {zmark} verify SUSPECT.jpg")
