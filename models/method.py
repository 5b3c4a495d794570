"""The method's two entrances: compute a unit from its works, and describe a suspect."""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

from models.artefact import Artefact
from models.config import CONFIG, Config
from models.copies import LocalFeatures
from models.distinctiveness import Distinctiveness, assess
from models.domain import Proxies, train_domain
from models.encoder.cache import CachedEncoder
from models.encoder.runtime import Encoder, load_encoder
from models.encoder.stream import Views, encode_each
from models.fitted import SHIPPED, STYLE_ENCODER_FILE, SURVEY_FILE, load_spaces, version_of
from models.intake import Picture
from models.intake.framing import VIEW_SIDE, views
from models.overlap import overlapped
from models.proxies import Editor, Proxy, ProxyGenerator
from models.quantisation import Packed
from models.space import Points, Space
from models.types import Features, Floats, Kind, Progress, average, stack, unwatched
from models.watermark import Watermark, make_share

_PROXY_SAMPLES = 6
_describers = ThreadPoolExecutor(thread_name_prefix="local-features")


@dataclass(frozen=True, eq=False)
class Suspect:
    view: Image.Image  # the middle one
    points: Mapping[Kind, Points]  # one point in each space
    local_features: Callable[[], LocalFeatures]  # waits, if they are still being found

    @property
    def content(self) -> Packed:
        return self.points[Kind.SUBJECT].packed


@dataclass(frozen=True, eq=False)
class ComputedUnit:
    artefact: Artefact
    local_features: dict[str, bytes]  # by work; only read when a suspect may be a copy
    distinctiveness: Distinctiveness
    proxy_samples: tuple[bytes, ...] = ()  # JPEGs, to show the owner what was made of the works
    proxy_generator: str | None = None  # None if there were no proxies


@cache
def method_version(fitted: Path | None = None) -> str:
    return version_of(fitted or SHIPPED)


@dataclass(frozen=True, eq=False)
class Method:
    version: str
    encoder: Encoder
    spaces: Mapping[Kind, Space]
    config: Config = CONFIG
    view_side: int = VIEW_SIDE

    @classmethod
    def load(
        cls, device: str = "auto", fitted: Path | None = None, cache: Path | None = None, *, bulk: bool = False
    ) -> Self:
        """The method in the folder `fitted`, or the shipped one. With `cache`, each view's features stay there.

        In `bulk`, many pictures take less time and one takes more.
        """
        # Idle BLAS threads spin, and then the encoder takes twice as long. The products outside it are small.
        threadpool_limits(1, "blas")
        folder = fitted or SHIPPED
        version, spaces = method_version(fitted), load_spaces(folder)
        encoder = load_encoder(folder / SURVEY_FILE, device, bulk)
        encoder = CachedEncoder(encoder, cache) if cache else encoder
        if not (folder / STYLE_ENCODER_FILE).exists():
            return cls(version, encoder, spaces)
        from models.diffusion.encoder import PairedEncoder, StyleEncoder  # these need torch, and the default doesn't

        style = StyleEncoder(folder / STYLE_ENCODER_FILE, device, cache)
        return cls(version, PairedEncoder(encoder, style), spaces, view_side=style.view_side)

    def examine(self, picture: Picture) -> Suspect:
        seen = views(picture.image, self.view_side)
        features = average(self.encoder(seen))
        # Only now: the encoder needs every core, and the projection and the search need one.
        return self._suspect(seen, _describers.submit(LocalFeatures.of, picture.image).result, features)

    def examine_each[Tag](self, pictures: Iterable[tuple[Tag, Picture]]) -> Iterator[tuple[Tag, Suspect]]:
        """As `examine`, in batches. Only the views of a picture wait for their turn."""

        def framed(tagged: tuple[Tag, Picture]) -> tuple[tuple[Tag, Views, LocalFeatures], Views]:
            tag, picture = tagged
            seen = views(picture.image, self.view_side)
            return (tag, seen, LocalFeatures.of(picture.image)), seen

        def placed(encoded: tuple[tuple[Tag, Views, LocalFeatures], Features]) -> tuple[Tag, Suspect]:
            (tag, seen, local_features), features = encoded
            return tag, self._suspect(seen, lambda: local_features, features)

        return overlapped(placed, encode_each(self.encoder, overlapped(framed, pictures)))

    def _suspect(self, seen: Views, local_features: Callable[[], LocalFeatures], features: Features) -> Suspect:
        points = {kind: space.cohort.place(space.projection(features)) for kind, space in self.spaces.items()}
        return Suspect(seen[len(seen) // 2], points, local_features)

    def compute_unit(
        self,
        works: Iterable[tuple[str, Picture]],
        count: int,
        kind: Kind,
        key: bytes,
        watermark: Watermark,
        proxies: int | None = None,
        progress: Progress = unwatched,
        generator: ProxyGenerator | None = None,
    ) -> ComputedUnit:
        """The computation stage. `works` yields `count` pictures with their ids, and only a few are held at a time."""
        if proxies is None:
            proxies = self.config.gpu_proxies if self.encoder.on_gpu else self.config.cpu_proxies
        generator = generator or Editor(self.config.recipes, self.view_side)
        passes = count + proxies + 1
        encoded: list[Features] = []
        middles: list[Image.Image] = []
        local_features: dict[str, bytes] = {}

        def report() -> None:
            progress(len(encoded) / passes, "reading the works")

        def reported() -> Iterator[tuple[str, Picture]]:
            for work in works:
                report()
                yield work

        def framed(work: tuple[str, Picture]) -> tuple[tuple[str, Image.Image, bytes], Views]:
            work_id, picture = work
            seen = views(picture.image, self.view_side)
            shown = seen if generator.side == self.view_side else views(picture.image, generator.side)
            return (work_id, shown[len(shown) // 2], LocalFeatures.of(picture.image).to_bytes()), seen

        report()
        for (work_id, middle, stored), row in encode_each(self.encoder, overlapped(framed, reported())):
            encoded.append(row)
            middles.append(middle)
            local_features[work_id] = stored
            report()
        features, space = stack(encoded), self.spaces[kind]
        vectors, contents = space.projection(features), self._content(features)

        def making(done: float, stage: str) -> None:
            progress((count + done * proxies) / passes, stage)

        mimics = generator(middles, kind, proxies, making) if proxies else ()
        made, samples = self._proxies(mimics, proxies, middles, contents, space)
        progress((passes - 1) / passes, "training the domain")
        centres = train_domain(vectors, space.cohort, made, self.config)
        share = make_share(centres.vectors[0], key, watermark)
        work_ids = tuple(local_features)
        artefact = Artefact(self.version, kind, centres, share, work_ids, Packed.of(contents))
        distinctiveness = assess(work_ids, vectors, centres, space)
        return ComputedUnit(artefact, local_features, distinctiveness, samples, generator.name if made else None)

    def _content(self, features: Features) -> Floats:
        return self.spaces[Kind.SUBJECT].projection(features)

    def _proxies(
        self, mimics: Iterable[Proxy], count: int, works: Sequence[Image.Image], contents: Floats, space: Space
    ) -> tuple[Proxies | None, tuple[bytes, ...]]:
        encoded, distances, samples = [], [], []
        resized = (replace(mimic, picture=mimic.picture.resize((self.view_side, self.view_side))) for mimic in mimics)
        for number, (mimic, row) in enumerate(encode_each(self.encoder, ((each, [each.picture]) for each in resized))):
            proxy = mimic.picture
            encoded.append(row)
            if number * _PROXY_SAMPLES % count < _PROXY_SAMPLES:  # evenly spaced
                proxy.save(jpeg := io.BytesIO(), "JPEG", quality=88)
                samples.append(jpeg.getvalue())
            in_content = np.linalg.norm(self._content(row) - contents, axis=1)
            source = int(in_content.argmin()) if mimic.source is None else mimic.source
            in_pixels = np.linalg.norm(np.asarray(proxy, np.float32) - np.asarray(works[source].resize(proxy.size)))
            distances.append((in_pixels, in_content[source]))
        made = Proxies(space.projection(stack(encoded)), np.array(distances, np.float32)) if encoded else None
        return made, tuple(samples)
