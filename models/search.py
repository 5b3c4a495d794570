"""The inference stage: score every unit, confirm copies, and decide."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from models.artefact import Artefact
from models.calibration import any_of
from models.config import CONFIG
from models.copies import LocalFeatures, align
from models.index import Index
from models.method import Suspect
from models.types import Basis, Verdict
from models.watermark import Watermark, extract

LocalFeatureStore = Callable[[str, str], bytes]  # by unit id and work id
COPY_SCORE = 100  # added to a copy's score, which puts it above any resemblance


@dataclass(frozen=True)
class CopyLocation:
    work_id: str
    corners: tuple[tuple[float, float], ...]  # the work's, as fractions of the suspect's width and height
    mirrored: bool
    inliers: int


@dataclass(frozen=True)
class Candidate:
    unit_id: str
    basis: Basis
    score: float
    false_match_rate: float
    matched: bool
    nearest_work_id: str
    copy: CopyLocation | None


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    units_searched: int
    candidates: tuple[Candidate, ...]


def search(
    index: Index, suspect: Suspect, store: LocalFeatureStore, *, candidates: int = 5, unsearched: int = 0
) -> Finding:
    """`unsearched` counts the units that should have been searched and can't be."""
    if not index.units:
        return Finding(Verdict.INCONCLUSIVE if unsearched else Verdict.NO_MATCH, 0, ())
    scores: dict[str, float] = {}
    for kind in index.kinds:
        closest = index.closest(suspect.points[kind], kind, candidates + 1)
        scored = index.spaces[kind].calibration.score(np.array(list(closest.values()), np.float32))
        scores.update(zip(closest, scored.tolist(), strict=True))
    copies = find_copies(index, suspect, store)
    for unit_id in copies:
        scores[unit_id] = COPY_SCORE + index.scores(unit_id, suspect.points[index.units[unit_id].kind]).item()

    def rate(unit: Artefact, score: float) -> float:
        return index.spaces[unit.kind].calibration.false_match_rate(score, *index.chances(unit.kind))

    def candidate(unit_id: str) -> Candidate:
        unit, score = index.units[unit_id], scores[unit_id]
        if copy := copies.get(unit_id):
            by_chance = any_of(CONFIG.shortlist, CONFIG.copy_rate)
            return Candidate(unit_id, Basis.COPY, score, by_chance, True, copy.work_id, copy)
        nearest = unit.nearest_work(suspect.content)
        return Candidate(unit_id, Basis(unit.kind), score, rate(unit, score), False, nearest, None)

    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    best, *rest = map(candidate, ranked[:candidates])
    unit = index.units[best.unit_id]
    if best.matched or rate(unit, discounted([scores[unit_id] for unit_id in ranked])) <= CONFIG.match_rate:
        best, verdict = replace(best, matched=True), Verdict.MATCH
    elif unsearched or index.spaces[unit.kind].calibration.is_a_lead(best.score, len(index.units)):
        verdict = Verdict.INCONCLUSIVE
    else:
        verdict = Verdict.NO_MATCH
    return Finding(verdict, len(index.units), (best, *rest))


def find_copies(index: Index, suspect: Suspect, store: LocalFeatureStore) -> dict[str, CopyLocation]:
    """The units with a work that the suspect holds, among the few works whose content is most alike."""
    found: dict[str, CopyLocation] = {}
    misses = 0
    alike = ((unit_id, work_id) for unit_id, work_id in index.works_like(suspect.content) if unit_id not in found)
    works = ((*ids, LocalFeatures.from_bytes(store(*ids))) for ids in alike)
    shortlist = list(islice(works, CONFIG.shortlist))  # read while the suspect's features are being found
    for unit_id, work_id, work in chain(shortlist, works):
        if unit_id in found:
            continue
        if placed := align(work, suspect.local_features()):
            found[unit_id] = CopyLocation(work_id, placed.corners, placed.mirrored, placed.inliers)
        elif (misses := misses + 1) == CONFIG.shortlist:
            break
    return found


def read_bits(index: Index, suspect: Suspect, candidate: Candidate, key: bytes) -> Watermark:
    """What the candidate's extractor reads from the suspect under `key`."""
    unit = index.units[candidate.unit_id]
    return extract(suspect.points[unit.kind].vectors[0], candidate.matched, unit.centres.vectors[0], unit.share, key)


def discounted(scores: Sequence[float]) -> float:
    """The best score, less a share of what a runner-up has beyond the match rate."""
    best, *rest = scores
    rivalry = max(rest[0] + math.log10(CONFIG.match_rate), 0) if rest else 0
    return best - CONFIG.rival_discount * rivalry
