"""Time a whole verification request against the plain script that a user would write instead."""

import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from PIL import Image, ImageChops

from app.accounts import service as accounts
from app.accounts.roles import Role
from app.accounts.schemas import NewAccount
from app.cli.client import Client
from app.demo.launch import launched
from app.demo.painter import MANNERS, paint
from app.registry import Registry
from app.settings import Settings
from models.encoder.backbones import BACKBONES
from models.encoder.network import load_pretrained
from models.intake.framing import VIEW_SIDE

_SIZES = ((1024, 1024), (6000, 4000))
_WORKS, _ROUNDS = 8, 2


class PlainScript:
    """Decode, one fp32 pass of the same backbones through transformers, and a cosine to each unit."""

    def __init__(self) -> None:
        self._backbones = [load_pretrained(backbone, attention="sdpa") for backbone in BACKBONES]
        self.units: list[torch.Tensor] = []

    @torch.inference_mode()
    def embed(self, file: Path) -> torch.Tensor:
        small = np.array(Image.open(file).convert("RGB").resize((VIEW_SIDE, VIEW_SIDE)))
        pixels = torch.tensor(small).permute(2, 0, 1).unsqueeze(0) / 255
        return torch.hstack([backbone(pixel_values=pixels).pooler_output[0] for backbone in self._backbones])

    def verify(self, file: Path) -> int:
        return int(torch.cosine_similarity(torch.stack(self.units), self.embed(file)).argmax())


def main() -> None:
    plain = PlainScript()
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        key = accounts.create(Registry(Settings(data_dir=folder)), NewAccount(name="artist", role=Role.ARTIST))
        with launched({"ZMARK_DATA_DIR": temporary}, folder / "server.log") as server:
            server.wait_until_ready()
            client = Client(server.url, key.api_key)
            for manner in MANNERS:
                works = [_photographed(manner, seed, _SIZES[0], folder) for seed in range(_WORKS)]
                client.settled(client.register({work.name: work for work in works}, {"title": manner})["id"])
                plain.units.append(plain.embed(works[0]))
            request = partial(client.send_image, "/v1/verifications", fields={})
            for size in _SIZES:
                theirs, ours = list[float](), list[float]()
                for seed in range(_WORKS, _WORKS + _ROUNDS):
                    suspects = [_photographed(manner, seed, size, folder) for manner in MANNERS]
                    theirs += _milliseconds(plain.verify, suspects)
                    ours += _milliseconds(request, suspects)
                slow, fast = statistics.median(theirs), statistics.median(ours)
                print(
                    f"{size[0]} x {size[1]}: plain script {slow:.0f} ms, Zmark {fast:.0f} ms, ratio {slow / fast:.1f}"
                )


def _photographed(manner: str, seed: int, size: tuple[int, int], folder: Path) -> Path:
    """A JPEG with a sensor's grain, without which it would decode unrealistically fast."""
    file = folder / f"{manner} {seed} {size[0]}.jpg"
    grain = Image.effect_noise(size, 4).convert("RGB")
    ImageChops.add(paint(manner, seed).resize(size), grain, offset=-128).save(file, quality=90)
    return file


def _milliseconds(verify: Callable[[Path], object], files: Sequence[Path]) -> list[float]:
    time.sleep(1)  # the other side's threads spin for a while after their last task
    times = []
    for file in files:
        started = time.perf_counter()
        verify(file)
        times.append(1000 * (time.perf_counter() - started))
    return times


if __name__ == "__main__":
    main()
