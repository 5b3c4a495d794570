"""An audit: the evidence of one model's many outputs, pooled. Rates of single images are never multiplied."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import betaincinv, pdtrc

from models.batch import Batch
from models.config import CONFIG
from models.index import Index
from models.method import Suspect
from models.pooling import parts, pool
from models.quantisation import Packed
from models.search import COPY_SCORE, CopyLocation, discounted
from models.space import Points
from models.types import Basis, Floats, Kind, Verdict
from models.watermark import Watermark, extract

Credentials = Callable[[str], tuple[bytes, Watermark]]  # a unit's key and watermark, by its id

BIT_BINS = (0, 0.2, 0.4, 0.6, 0.8, 0.9, 1)  # the edges of the paper's watermark distribution
_MOST_POOLED = 1000  # more would not move a mean, and clustering grows with the square
_RUNNERS_UP = 5
_EXAMPLES = 6
_RESEMBLING_SCORE = 1  # which one innocent look-alike in ten reaches
_PROMISED_RATE = 0.02


@dataclass(frozen=True)
class Example:
    image: int  # its place in the order of `Audit.add`, from 0
    score: float
    work_id: str  # the nearest, or the one that it copies
    copy: bool


@dataclass(frozen=True)
class UnitResult:
    unit_id: str
    basis: Basis
    matched: bool
    score: float
    false_match_rate: float  # how often a batch from an innocent look-alike would score this high in this audit
    share: float  # of the distinct images, those that resemble the unit, less those that would by chance
    share_interval: tuple[float, float]  # 95%
    copies: int  # distinct images that are edited copies of its works
    bit_distribution: tuple[int, ...]  # images by bit accuracy, between `BIT_BINS`
    average_bit_accuracy: float  # the paper's Avg acc
    all_bits_share: float  # the paper's t@k@100%wd
    examples: tuple[Example, ...]


@dataclass(frozen=True)
class AuditFinding:
    verdict: Verdict
    units_searched: int
    distinct_images: int
    units: tuple[UnitResult, ...]  # every matched unit, then a few runners-up; best first


@dataclass(frozen=True)
class _Lead:
    unit_id: str
    basis: Basis
    score: float
    false_match_rate: float
    matched: bool
    worth_a_look: bool


def matches_by_chance(images: int) -> int:
    """How many of a screening's distinct images may match although all are innocent, at the promised rate."""
    return math.ceil(images * _PROMISED_RATE)


class Audit:
    """Takes suspects one at a time, and keeps only their descriptors."""

    def __init__(self, index: Index, unsearched: int = 0) -> None:
        self._index, self._unsearched = index, unsearched
        self._batch = Batch()
        self._copies: dict[str, dict[int, str]] = defaultdict(dict)  # unit id, distinct image, work id

    def add(self, suspect: Suspect, copies: Mapping[str, CopyLocation]) -> int | None:
        """The place of an earlier suspect, if this is that picture again. `copies` come from `find_copies`."""
        if (original := self._batch.add(suspect)) is None:
            for unit_id, copy in copies.items():
                self._copies[unit_id][len(self._batch) - 1] = copy.work_id
        return original

    def conclude(self, credentials: Credentials) -> AuditFinding:
        """Call it once, after the last suspect."""
        leads = [*self._copy_leads(), *(lead for kind in self._index.kinds for lead in self._pooled_leads(kind))]
        best: dict[str, _Lead] = {}
        for lead in sorted(leads, key=lambda lead: (not lead.matched, lead.false_match_rate, -lead.score)):
            best.setdefault(lead.unit_id, lead)
        named = [lead for lead in best.values() if lead.matched]
        shown = list(best.values())[: len(named) + _RUNNERS_UP]
        scores = {lead.unit_id: self._scores(lead.unit_id) for lead in shown}
        # An image counts towards one named unit at most.
        strongest = np.max([scores[lead.unit_id] for lead in named], axis=0) if named else -np.inf
        units = tuple(self._result(lead, scores[lead.unit_id], strongest, credentials) for lead in shown)
        if named:
            verdict = Verdict.MATCH
        elif self._unsearched or any(lead.worth_a_look for lead in leads):
            verdict = Verdict.INCONCLUSIVE
        else:
            verdict = Verdict.NO_MATCH
        return AuditFinding(verdict, len(self._index.units), len(self._batch), units)

    def _copy_leads(self) -> list[_Lead]:
        """Copies of one work may all be one mistake, so it is the works that are counted."""
        by_chance = len(self._batch) * CONFIG.shortlist * CONFIG.copy_rate
        leads = []
        for unit_id, copies in self._copies.items():
            rate = max(float(pdtrc(len(set(copies.values())) - 1, by_chance)), CONFIG.copy_rate)
            score = float(self._scores(unit_id).max())
            leads.append(_Lead(unit_id, Basis.COPY, score, rate, rate <= CONFIG.match_rate, True))
        return leads

    def _pooled_leads(self, kind: Kind) -> Iterator[_Lead]:
        if self._batch:
            # Not every n-th image: a batch may take its prompts, or its models, in turn.
            vectors = self._batch.vectors(kind)[np.random.default_rng(0).permutation(len(self._batch))[:_MOST_POOLED]]
            for rows, allotment in parts(vectors):
                yield from self._leads_of_part(vectors[rows], kind, allotment)

    def _leads_of_part(self, vectors: Floats, kind: Kind, allotment: float) -> Iterator[_Lead]:
        """Each part of the batch may name its best unit, and pays for being one part of several."""
        point, calibration = pool(vectors, self._index.spaces[kind])
        ranked = self._index.closest(point, kind, _RUNNERS_UP)
        scores = calibration.score(np.array(list(ranked.values()), np.float32)).tolist()

        def rate(score: float) -> float:
            return min(calibration.false_match_rate(score, *self._index.chances(kind)) / allotment, 1)

        for rank, (unit_id, score) in enumerate(zip(ranked, scores, strict=True)):
            matched = rank == 0 and rate(discounted(scores)) <= CONFIG.match_rate
            worth_a_look = calibration.is_a_lead(score + math.log10(allotment), len(self._index.units))
            yield _Lead(unit_id, Basis(kind), score, rate(score), matched, worth_a_look)

    @cached_property
    def _points(self) -> dict[Kind, Points]:
        return {kind: self._batch.points(kind) for kind in Kind}

    def _scores(self, unit_id: str) -> Floats:
        """Each distinct image's score for one unit."""
        kind = self._index.units[unit_id].kind
        scores = self._index.scores(unit_id, self._points[kind])
        scores[list(self._copies.get(unit_id, ()))] += COPY_SCORE
        return scores

    def _result(self, lead: _Lead, scores: Floats, strongest: Floats | float, credentials: Credentials) -> UnitResult:
        unit, copies = self._index.units[lead.unit_id], self._copies.get(lead.unit_id, {})
        key, watermark = credentials(lead.unit_id)
        calibration = self._index.spaces[unit.kind].calibration
        accuracies, centre = np.empty(len(scores)), unit.centres.vectors[0]
        for row, (vector, score) in enumerate(zip(self._batch.vectors(unit.kind), scores.tolist(), strict=True)):
            inside = row in copies or calibration.false_match_rate(score) <= CONFIG.match_rate  # as a named claim
            accuracies[row] = watermark.accuracy(extract(vector, inside, centre, unit.share, key))
        examples = []
        for row in np.argsort(-scores, kind="stable")[:_EXAMPLES].tolist():
            work_id = copies.get(row) or unit.nearest_work(Packed.of(self._batch.vectors(Kind.SUBJECT)[[row]]))
            examples.append(Example(self._batch.places[row], float(scores[row]), work_id, row in copies))
        low, share, high = _share(int(np.sum(scores >= np.maximum(strongest, _RESEMBLING_SCORE))), len(scores))
        return UnitResult(
            unit_id=lead.unit_id,
            basis=lead.basis,
            matched=lead.matched,
            score=lead.score,
            false_match_rate=lead.false_match_rate,
            share=share,
            share_interval=(low, high),
            copies=len(copies),
            bit_distribution=tuple(np.histogram(accuracies, BIT_BINS)[0].tolist()),
            average_bit_accuracy=float(accuracies.mean()),
            all_bits_share=float(np.mean(accuracies == 1)),
            examples=tuple(examples),
        )


def _share(resembling: int, images: int) -> list[float]:
    """The low end, the estimate and the high end (Clopper-Pearson). Only the high end allows that none is chance."""
    chance = 10.0**-_RESEMBLING_SCORE
    low = betaincinv(resembling, images - resembling + 1, 0.025) if resembling else 0
    high = betaincinv(resembling + 1, images - resembling, 0.975) if resembling < images else 1
    return [*(max(float(seen - chance) / (1 - chance), 0) for seen in (low, resembling / images)), float(high)]
