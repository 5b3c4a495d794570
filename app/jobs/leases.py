"""How a worker takes a job, keeps it and ends it. It may touch only the attempt that it holds."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Select, Update, func, select, update
from sqlalchemy.orm import Session, aliased

from app.db import now
from app.jobs.tables import UNFINISHED, Job, JobKind, JobState
from app.registry import Registry

_PAUSE_PER_FAILURE = timedelta(seconds=2)
_PAUSE_AFTER_OUTAGE = timedelta(seconds=10)


class LeaseLost(Exception):
    """The job was cancelled, or given to another worker."""


@dataclass(frozen=True)
class Lease:
    job_id: str
    attempt: int
    kind: JobKind
    subject_id: str
    request_id: str | None


def _due() -> Select[Job]:
    return select(Job).where(Job.state.in_(UNFINISHED), Job.due_at <= now())


def in_turn(kinds: Collection[JobKind], *, automatic: bool = True) -> Select[Job]:
    """Jobs that a worker may claim now, in the order in which to run them.

    Accounts take turns: the one that was served longest ago goes next, however many jobs another has queued.
    """
    earlier = aliased(Job)
    last_served = select(func.max(earlier.started_at)).where(earlier.owner_id == Job.owner_id).scalar_subquery()
    query = _due().where(Job.kind.in_(kinds)).order_by(Job.automatic, last_served.asc().nulls_first(), Job.id)
    return query if automatic else query.where(~Job.automatic)


def next_due(registry: Registry) -> str | None:
    with registry.db.read() as session:
        # An idle worker keeps asking, on a core that a verification needs, so the cheap question comes first.
        job = session.scalar(_due().limit(1)) and session.scalar(in_turn(list(JobKind)).limit(1))
        return job.id if job else None


def claim(registry: Registry, job_id: str, worker: str) -> Lease | None:
    """Start the job's next attempt. There is none if the job has ended, or another worker's lease still holds."""
    with registry.db.write() as session:
        job = session.scalar(_due().where(Job.id == job_id))
        if job is None:
            return None
        if not job.attempts_left:
            job.end(JobState.FAILED, _cause_of_death(job))
            return None
        job.state, job.worker, job.due_at = JobState.RUNNING, worker, _lease_end(registry)
        job.progress, job.stage, job.published_at, job.started_at = 0, None, None, now()
        job.attempt += 1
        job.attempts_left -= 1
        return Lease(job.id, job.attempt, job.kind, job.subject_id, job.request_id)


def _cause_of_death(job: Job) -> str:
    where = f" while {job.stage} ({job.progress:.0%} done)" if job.stage else ""
    return f"The worker died{where}, on the last of {job.attempt} attempts at this job, perhaps for lack of memory."


def renew(registry: Registry, lease: Lease, progress: float, stage: str | None) -> None:
    with registry.db.write() as session:
        job = _held(session, lease)
        job.due_at, job.progress, job.stage = _lease_end(registry), progress, stage


def finish(session: Session, lease: Lease) -> None:
    """Call it in the transaction that stores the result, so that a lost lease stores nothing."""
    job = _held(session, lease)
    job.progress = 1
    job.end(JobState.DONE)


def fail(registry: Registry, lease: Lease, error: str) -> None:
    with registry.db.write() as session:
        job = _held(session, lease)
        if job.attempts_left:
            job.state, job.error, job.due_at = JobState.QUEUED, error, now() + job.attempt * _PAUSE_PER_FAILURE
        else:
            job.end(JobState.FAILED, error)


def postpone(registry: Registry, lease: Lease, outage: str | None = None) -> None:
    """Put the job back, and don't count this attempt: an outage has stopped it, or else its worker is leaving."""
    with registry.db.write() as session:
        job = _held(session, lease)
        job.state, job.error, job.stage = JobState.QUEUED, outage, None
        job.due_at = now() + _PAUSE_AFTER_OUTAGE if outage else now()
        job.attempts_left += 1


@contextmanager
def blameless(registry: Registry, lease: Lease) -> Iterator[None]:
    """The worker is running another job in this one's midst. If it dies of that, this one loses no attempt."""
    with registry.db.write() as session:
        _held(session, lease).attempts_left += 1
    yield
    with registry.db.write() as session:
        _held(session, lease).attempts_left -= 1


def requeue(registry: Registry, worker: str) -> None:
    """Take back the jobs of a worker that is known to be dead, before their leases end."""
    with registry.db.write() as session:
        session.execute(_running_on(worker).values(state=JobState.QUEUED, due_at=now()))


def refund(registry: Registry, worker: str) -> None:
    """The worker is being dismissed, which is no fault of its jobs: this attempt doesn't count against them."""
    with registry.db.write() as session:
        session.execute(_running_on(worker).values(attempts_left=Job.attempts_left + 1))


def _running_on(worker: str) -> Update:
    return update(Job).where(Job.state == JobState.RUNNING, Job.worker == worker)


def _held(session: Session, lease: Lease) -> Job:
    job = session.get_one(Job, lease.job_id)
    if job.state is not JobState.RUNNING or job.attempt != lease.attempt:
        raise LeaseLost
    return job


def _lease_end(registry: Registry) -> datetime:
    return now() + timedelta(seconds=registry.settings.job_lease_seconds)
