"""The inference stage: score every unit, confirm copies, and decide."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from models.artefact import Artefact
from models.config import CONFIG
from models.copies import LocalFeatures, align
from models.method import Method, Suspect
from models.space import Points, scores
from models.types import Basis, Floats, Kind, Verdict
from models.watermark import Watermark, extract

LocalFeatureStore = Callable[[str, str], bytes]  # by unit id and work id
_COPY_SCORE = 2.0  # added to a copy's score, which puts it above any resemblance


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


class Index:
    """The active units' artefacts as a few arrays. It never changes: build another when the units do."""

    def __init__(self, method: Method, artefacts: Mapping[str, Artefact]) -> None:
        if stale := [unit for unit, artefact in artefacts.items() if artefact.method_version != method.version]:
            raise ValueError(f"Unit {stale[0]} was not computed by method {method.version}.")
        self._method = method
        self._artefacts = dict(artefacts)
        self._ids = list(artefacts)
        self._rows = {unit: row for row, unit in enumerate(artefacts)}
        units = list(artefacts.values())
        self._kinds = {kind: _Centres(units, kind) for kind in {unit.kind for unit in units}}
        self._works = [(unit_id, work) for unit_id, unit in artefacts.items() for work in unit.work_ids]
        self._work_rows = np.repeat(np.arange(len(units)), [len(unit.work_ids) for unit in units])
        self._contents = np.concatenate([unit.work_contents for unit in units]) if units else np.empty((0, 0))

    def search(
        self,
        suspect: Suspect,
        local_features: LocalFeatureStore,
        *,
        only: Collection[str] | None = None,
        candidates: int = 5,
        unsearched: int = 0,
    ) -> Finding:
        """Search all units, or `only` some. `unsearched` counts those that should have been searched and can't be."""
        rows = np.arange(len(self._ids)) if only is None else np.array(sorted({self._rows[u] for u in only}), int)
        ranked = self._rank(suspect, rows, local_features, candidates) if len(rows) else []
        if any(candidate.matched for candidate in ranked):
            verdict = Verdict.MATCH
        elif unsearched or any(candidate.false_match_rate <= CONFIG.lead_rate for candidate in ranked):
            verdict = Verdict.INCONCLUSIVE
        else:
            verdict = Verdict.NO_MATCH
        return Finding(verdict, len(rows), tuple(ranked[:candidates]))

    def read(self, suspect: Suspect, candidate: Candidate, key: bytes) -> Watermark:
        """The bits that the candidate's extractor reads from the suspect under `key`."""
        unit = self._artefacts[candidate.unit_id]
        descriptor = suspect.points[unit.kind].vectors[0]
        return extract(descriptor, candidate.matched, unit.centres.vectors[0], unit.share, key)

    def _rank(self, suspect: Suspect, rows: NDArray[np.intp], store: LocalFeatureStore, most: int) -> list[Candidate]:
        raw, comparable, rates = np.empty((3, len(self._ids)), np.float32)
        for kind, centres in self._kinds.items():
            calibration = self._method.spaces[kind].calibration
            raw[centres.rows] = centres.best_scores(suspect.points[kind])
            comparable[centres.rows] = raw[centres.rows]
            rates[centres.rows] = calibration.false_match_rate(raw[centres.rows], len(rows))
        content = suspect.points[Kind.SUBJECT].vectors[0]
        copies = self._copies(suspect, self._contents @ content, rows, store)
        for unit_id in copies:
            comparable[self._rows[unit_id]] += _COPY_SCORE
            rates[self._rows[unit_id]] = CONFIG.copy_rate
        order = rows[np.argsort(-comparable[rows], kind="stable")]
        clear = len(order) == 1 or comparable[order[0]] - comparable[order[1]] >= CONFIG.clear_lead
        ranked = []
        for row in order[:most]:
            unit_id = self._ids[row]
            unit, copy = self._artefacts[unit_id], copies.get(unit_id)
            matched = copy is not None or bool(row == order[0] and clear and rates[row] <= CONFIG.match_rate)
            nearest = copy.work_id if copy else unit.work_ids[np.argmax(unit.work_contents @ content)]
            basis = Basis.COPY if copy else Basis(unit.kind)
            ranked.append(Candidate(unit_id, basis, float(comparable[row]), float(rates[row]), matched, nearest, copy))
        return ranked

    def _copies(
        self, suspect: Suspect, likeness: Floats, rows: NDArray[np.intp], store: LocalFeatureStore
    ) -> dict[str, CopyLocation]:
        """The units with a work that the suspect holds, among the few works whose content is most alike."""
        alike = np.flatnonzero(np.isin(self._work_rows, rows) & (likeness >= CONFIG.shortlist_cosine))
        found: dict[str, CopyLocation] = {}
        for position in alike[np.argsort(-likeness[alike])[: CONFIG.shortlist]]:
            unit_id, work_id = self._works[position]
            if unit_id not in found and (
                fit := align(LocalFeatures.from_bytes(store(unit_id, work_id)), suspect.local_features)
            ):
                found[unit_id] = CopyLocation(work_id, fit.corners, fit.mirrored, fit.inliers)
        return found


class _Centres:
    """The centres of every unit of one kind, so that one product scores them all."""

    def __init__(self, units: list[Artefact], kind: Kind) -> None:
        self.rows = [row for row, unit in enumerate(units) if unit.kind == kind]
        centres = [units[row].centres for row in self.rows]
        self._points = Points.join(centres)
        self._starts = np.cumsum([0, *(len(points.vectors) for points in centres[:-1])])

    def best_scores(self, suspect: Points) -> Floats:
        return np.maximum.reduceat(scores(suspect, self._points)[0], self._starts)
