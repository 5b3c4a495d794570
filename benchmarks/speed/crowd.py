"""Fill a registry in bulk, with rows copied from the cast's real ones and artefacts made of noise."""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
from sqlalchemy import insert, select, update
from sqlalchemy.orm import Session

from app.accounts.tables import Access, Account
from app.audits.tables import Audit, AuditImage, AuditUnit
from app.db import Table, new_id
from app.disputes.tables import Dispute
from app.jobs.tables import Job
from app.matches.tables import Match
from app.registry import Registry
from app.storage import Folder
from app.units.tables import SearchRevision, Unit, UnitVersion, Viewing, Work
from app.verifications.tables import Candidate, Verification
from benchmarks.speed.people import Cast
from models.artefact import Artefact
from models.config import CONFIG
from models.projection import unit_length
from models.quantisation import Packed
from models.space import Centres
from models.types import Floats

WORKS = 20
_CENTRES = 1 + WORKS // CONFIG.works_per_manner  # the most that so many works can have
_ALIKE = 0.7  # the cosine of one work in each unit to a real one
_UNITS_AN_OWNER = 3
_OVER_A_PAGE = 60
_NOISE_ROWS = 4096

_Row = dict[str, Any]


class _HastyFolder(Folder):
    def _write(self, name: str, data: bytes) -> None:
        (file := Path(str(self), name)).parent.mkdir(exist_ok=True)
        file.write_bytes(data)  # with no sync


class Crowd:
    """Each new unit has 20 works and six centres.

    One of its works resembles a real work in content and has its local features, as some would in any large registry.
    So a suspect in the real unit's manner pays for a full shortlist of copies that are none.
    """

    def __init__(self, registry: Registry, cast: Cast) -> None:
        self._registry, self._cast = registry, cast
        self._files = _HastyFolder(Path(str(registry.files)))
        self._random = np.random.default_rng(0)
        with registry.db.read() as session:
            self._version = _row(session, UnitVersion, unit_id=cast.unit)
        self._real = Artefact.from_bytes(registry.files.get(self._version["artefact_sha256"]))
        self._manners, self._contents = (
            unit_length(self._random.standard_normal((_NOISE_ROWS, real.shape[1]), np.float32))
            for real in (self._real.centres.vectors, self._real.work_contents.floats)
        )

    def grow(self, units: int, own: int = _OVER_A_PAGE) -> None:
        """Add units, each with a verification, a match, an audit, a dispute, a viewing and a line of the access log.

        The first `own` of each belong to the cast, so that their lists are long too.
        """
        cast = self._cast
        with self._registry.db.write() as session:
            others = _ids("account", units // _UNITS_AN_OWNER)
            _copy(session, Account, {"id": cast.artist.id}, ({"id": id} for id in others))
            owners, submitters = (
                [person.id] * own + list(islice(cycle(others), units - own)) for person in (cast.artist, cast.regulator)
            )
            ids = self._add_units(session, owners)
            self._add_results(session, ids, owners, submitters)
            disputes = (
                {"id": new_id("dispute"), "unit_id": id, "respondent_id": owner, "claimant_id": claimant}
                for id, owner, claimant in zip(ids, owners, cycle(others), strict=False)
            )
            _copy(session, Dispute, {"id": cast.dispute}, disputes)
            viewings = ({"id": new_id("viewing"), "account_id": id} for id in submitters)
            _copy(session, Viewing, {"unit_id": cast.unit}, viewings)
            accesses = _columns(id=_ids("access", units), account_id=owners, subject_id=[cast.unit] * own + ids[own:])
            _copy(session, Access, {"account_id": cast.artist.id}, accesses)

    def _add_units(self, session: Session, owners: Sequence[str]) -> list[str]:
        advance = update(SearchRevision).values(number=SearchRevision.number + 1).returning(SearchRevision.number)
        revision, vault = session.scalars(advance).one(), self._registry.vault
        ids = _ids("unit", len(owners))
        jobs = _add_jobs(session, self._cast.unit, ids, owners)
        units, works, versions = list[_Row](), list[_Row](), list[_Row]()
        for id, owner, job in zip(ids, owners, jobs, strict=True):
            units.append(
                {"id": id, "owner_id": owner, "job_id": job, "search_revision": revision}
                | {"sealed_key": vault.seal(secrets.token_bytes(32), f"key of {id}")}
                | {"sealed_watermark": vault.seal(secrets.token_bytes(16), f"watermark of {id}")}
            )
            work_ids = _ids("work", WORKS)
            works += [{"id": work, "unit_id": id, "pixel_digest": secrets.token_hex(32)} for work in work_ids]
            versions.append({"unit_id": id} | self._computed(work_ids))
        _copy(session, Unit, {"id": self._cast.unit}, units)
        _copy(session, Work, {"id": self._cast.work}, works)
        _copy(session, UnitVersion, {"unit_id": self._cast.unit}, versions)
        return ids

    def _computed(self, work_ids: Sequence[str]) -> _Row:
        real, model = self._real, self._random.integers(len(self._real.work_ids))
        contents = self._drawn(self._contents, WORKS)
        contents[0] = _ALIKE * real.work_contents.floats[model] + np.sqrt(1 - _ALIKE**2) * contents[0]
        centres = Centres(Packed.of(self._drawn(self._manners, _CENTRES)), np.zeros(_CENTRES, np.float32))
        artefact = replace(real, centres=centres, work_ids=tuple(work_ids), work_contents=Packed.of(contents))
        local_features = dict.fromkeys(work_ids, self._version["local_features"][real.work_ids[model]])
        return {"artefact_sha256": self._files.put(artefact.to_bytes()), "local_features": local_features}

    def _drawn(self, noise: Floats, count: int) -> Floats:
        return noise[self._random.integers(len(noise), size=count)]

    def _add_results(
        self, session: Session, units: Sequence[str], owners: Sequence[str], submitters: Sequence[str]
    ) -> None:
        cast = self._cast
        verifications, audits = _ids("verification", len(units)), _ids("audit", len(units))
        jobs = _add_jobs(session, cast.audit, audits, submitters)
        unseen = [{"pixel_digest": secrets.token_hex(32)} for _ in units]
        searches = _columns(id=verifications, account_id=submitters)
        _copy(session, Verification, {"id": cast.verification}, map(dict.__or__, searches, unseen, strict=True))
        candidates = _columns(verification_id=verifications, unit_id=units)
        _copy(session, Candidate, {"verification_id": cast.verification}, candidates)
        parties = _columns(unit_id=units, owner_id=owners, submitter_id=submitters, verification_id=verifications)
        _copy(session, Match, {"id": cast.match}, (row | {"id": new_id("match")} for row in parties))
        _copy(session, Audit, {"id": cast.audit}, _columns(id=audits, account_id=submitters, job_id=jobs))
        _copy(session, AuditUnit, {"audit_id": cast.audit}, _columns(audit_id=audits, unit_id=units))
        images = map(dict.__or__, _columns(audit_id=audits), unseen, strict=True)
        _copy(session, AuditImage, {"audit_id": cast.audit}, images)


def _add_jobs(session: Session, like_that_of: str, subjects: Sequence[str], owners: Sequence[str]) -> list[str]:
    ids = _ids("job", len(subjects))
    _copy(session, Job, {"subject_id": like_that_of}, _columns(id=ids, subject_id=subjects, owner_id=owners))
    return ids


def _ids(prefix: str, count: int) -> list[str]:
    return [new_id(prefix) for _ in range(count)]


def _columns(**values: Sequence[str]) -> list[_Row]:
    return [dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)]


def _row(session: Session, table: type[Table], **key: str) -> _Row:
    return dict(session.execute(select(table.__table__).filter_by(**key).limit(1)).mappings().one())


def _copy(session: Session, table: type[Table], key: Mapping[str, str], differences: Iterable[_Row]) -> None:
    original = _row(session, table, **key)
    session.connection().execute(insert(table), [original | difference for difference in differences])
