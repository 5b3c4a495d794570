"""Measure the method on a labelled corpus, in this process and with cached features."""

import argparse
import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from platformdirs import user_cache_path

from benchmarks.accuracy.bench import Bench, Sizes
from benchmarks.accuracy.report import write_section
from benchmarks.accuracy.sections import SECTIONS
from models.method import Method

_SIZES = {
    "sample": "the most works to copy, and the most mimics to attack",
    "regenerated": "how many of each also pass through the autoencoder",
    "ablation_units": "the most units of a group in the ablations",
    "designs": "how many flat graphics to design from each template",
    "filtered": "the most units to put through a shared filter",
    "padding": "how many fitting artists pad the largest registry; never more than half of them",
    "innocents": "the most images of each innocent population to search padded registries with",
    "proxies": "how many to make for each unit, if not the method's own number",
}
_NEED_FIT = ("calibration", "ablations")


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parse(arguments)
    sizes = Sizes(**{name: getattr(options, name) for name in _SIZES})
    method = Method.load(options.device, options.fitted, options.cache)
    bench = Bench(options.corpus, method, options.cache, options.tracks, sizes)
    for name in options.sections:
        started = time.monotonic()
        write_section(options.out, name, SECTIONS[name](bench), method.version)
        print(f"Wrote {name} to {options.out} after {time.monotonic() - started:.0f} s.", flush=True)


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.accuracy", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("corpus", type=Path, help="a folder with eval.csv (path, group, unit, role, track) and fit/SOURCE/ARTIST/FILE")
    add("--out", type=Path, default=Path("build/accuracy"), help="where to write the tables and plots")
    add("--sections", nargs="+", choices=SECTIONS, default=list(SECTIONS), help="what to measure, in this order")
    add(
        "--tracks",
        nargs="+",
        default=["lora", "one_image"],
        help="the tracks for attacks, padded registries and slow proxies; all, if the corpus has none of these",
    )
    for name, default in asdict(Sizes()).items():
        add(f"--{name.replace('_', '-')}", type=int, default=default, help=_SIZES[name])
    add("--fitted", type=Path, help="a folder that `zmark fit` wrote, to measure in place of the shipped method")
    add("--device", default="auto", help="auto, cpu or cuda")
    add("--cache", type=Path, default=user_cache_path("zmark"), help="where features and regenerated pictures stay")
    options = parser.parse_args(arguments)
    if not (options.corpus / "eval.csv").is_file():
        parser.error(f"{options.corpus} has no eval.csv.")
    if set(options.sections) & set(_NEED_FIT) and not (options.corpus / "fit").is_dir():
        parser.error(f"{options.corpus} has no fit folder. Choose --sections without {' and '.join(_NEED_FIT)}.")
    return options


if __name__ == "__main__":
    main()
