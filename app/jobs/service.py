"""Jobs as their owners see them. `leases` is the workers' side."""

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from app.accounts.roles import Role
from app.accounts.service import require
from app.accounts.tables import Account
from app.errors import WrongState
from app.jobs.schemas import JobFilter, JobView
from app.jobs.tables import UNFINISHED, Job, JobKind, JobState
from app.queries import one, page
from app.registry import Registry
from app.schemas import Page


def new_job(registry: Registry, kind: JobKind, subject_id: str, owner_id: str, *, automatic: bool) -> Job:
    """A job to add in the transaction that needs it. Workers find it once that commits."""
    attempts = registry.settings.job_attempts
    return Job(kind=kind, subject_id=subject_id, owner_id=owner_id, automatic=automatic, attempts_left=attempts)


def read(registry: Registry, caller: Account, job_id: str) -> JobView:
    with registry.db.read() as session:
        return JobView.model_validate(_find(session, caller, job_id))


def list_visible(registry: Registry, caller: Account, wanted: JobFilter) -> Page[JobView]:
    query = _visible(caller).where(Job.state == wanted.state) if wanted.state else _visible(caller)
    with registry.db.read() as session:
        return page(session, query, Job.id, wanted, JobView.model_validate)


def cancel(registry: Registry, caller: Account, job_id: str) -> JobView:
    with registry.db.write() as session:
        job = _find(session, caller, job_id)
        if job.automatic:  # while its unit waits, nobody's search can say `no_match`
            require(caller, Role.ADMIN)
        if job.state in (JobState.DONE, JobState.FAILED):
            raise WrongState(f"This job has already ended as {job.state}.")
        abandon(job)
        return JobView.model_validate(job)


def abandon(job: Job) -> None:
    """Cancel `job` unless it has ended. A worker that is running it stops after its next heartbeat."""
    if job.state in UNFINISHED:
        job.end(JobState.CANCELLED, "The job was cancelled.")


def _visible(caller: Account) -> Select[Job]:
    return select(Job) if caller.role is Role.ADMIN else select(Job).where(Job.owner_id == caller.id)


def _find(session: Session, caller: Account, job_id: str) -> Job:
    return one(session, _visible(caller).where(Job.id == job_id), "job")
