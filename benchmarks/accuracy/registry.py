"""A registry in memory: the service's searches, with no server."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from benchmarks.accuracy.dataset import Unit
from models.audit import Audit, AuditFinding
from models.index import Index
from models.method import ComputedUnit, Method, Suspect
from models.search import Finding, find_copies, read_bits, search
from models.types import Basis, Verdict
from models.watermark import Watermark, derive_key


def credentials(unit_id: str) -> tuple[bytes, Watermark]:
    """A unit's key and watermark, the same in every run."""
    return derive_key(b"identifier", unit_id, b"benchmark"), Watermark.parse(unit_id)


@dataclass(frozen=True)
class Answer:
    """A search as the figures read it: by its verdict and its best candidate, which an empty search lacks."""

    finding: Finding
    unit_id: str | None = None
    basis: Basis | None = None
    false_match_rate: float = 1.0
    bit_accuracy: float = 0.5  # with no unit to read them, the bits are guesses

    @property
    def matched(self) -> bool:
        return self.finding.verdict == Verdict.MATCH

    @property
    def cleared(self) -> bool:
        return self.finding.verdict == Verdict.NO_MATCH

    @property
    def copied(self) -> bool:
        return self.matched and self.basis == Basis.COPY

    @property
    def scores(self) -> dict[str, float]:
        return {candidate.unit_id: candidate.score for candidate in self.finding.candidates}

    def finds(self, unit: Unit) -> bool:
        return self.matched and self.unit_id == unit.id


class Registry:
    def __init__(self, method: Method, units: Mapping[Unit, ComputedUnit]) -> None:
        # The service holds a unit that matches too much, so it is never found.
        self._active = {unit.id: made for unit, made in units.items() if not made.distinctiveness.too_broad}
        self._index = Index(method, {unit_id: made.artefact for unit_id, made in self._active.items()})
        self.held = len(units) - len(self._active)

    def search(self, suspect: Suspect, only: Iterable[Unit] | None = None, candidates: int = 5) -> Answer:
        finding = search(self._among(only), suspect, self._local_features, candidates=candidates)
        if not finding.candidates:
            return Answer(finding)
        best = finding.candidates[0]
        key, watermark = credentials(best.unit_id)
        bit_accuracy = watermark.accuracy(read_bits(self._index, suspect, best, key))
        return Answer(finding, best.unit_id, best.basis, best.false_match_rate, bit_accuracy)

    def audit(self, suspects: Iterable[Suspect], only: Iterable[Unit] | None = None) -> AuditFinding:
        audit = Audit(index := self._among(only))
        for suspect in suspects:
            audit.add(suspect, find_copies(index, suspect, self._local_features))
        return audit.conclude(credentials)

    def _among(self, only: Iterable[Unit] | None) -> Index:
        return self._index.among(None if only is None else {unit.id for unit in only} & self._active.keys())

    def _local_features(self, unit_id: str, work_id: str) -> bytes:
        return self._active[unit_id].local_features[work_id]
