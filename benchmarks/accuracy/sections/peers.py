"""The method beside the stock embeddings of its own backbones."""

from benchmarks.accuracy.bench import Bench
from benchmarks.accuracy.metrics import Tally
from benchmarks.accuracy.plots import dots
from benchmarks.accuracy.ranking import Scorer, by_cosine, by_search, rank
from benchmarks.accuracy.tables import Table, by_figure
from models.encoder.backbones import BACKBONES


def measure(bench: Bench) -> list[Table]:
    scorers = {f"{backbone.repository}, cosine": _stock(bench, backbone.name) for backbone in BACKBONES}
    figures = {}
    for name, scorer in (scorers | {"Zmark": by_search(bench.trial)}).items():
        rank(bench.dataset, scorer, tally := Tally())
        figures[name] = tally.estimates()
    path = "half-precision" if bench.trial.method.encoder.on_gpu else "int8"
    note = (
        "A peer scores the cosine between a suspect's pooled embedding and the mean of a unit's. The embeddings come "
        f"from the method's own {path} pass, with its framing. `top1` and `tpr` are as in the acceptance figures."
    )
    return [Table(figure, note, by_figure(figures, figure), dots) for figure in ("top1", "tpr")]


def _stock(bench: Bench, backbone: str) -> Scorer:
    return by_cosine(lambda item: bench.features(item.path)[f"{backbone}.summary.0"])
