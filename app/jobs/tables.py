from datetime import datetime
from enum import StrEnum

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from app.accounts.tables import Account
from app.db import Table, new_id, now


class JobKind(StrEnum):
    COMPUTE_UNIT = "compute_unit"


class JobState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNFINISHED = (JobState.QUEUED, JobState.RUNNING)


class Job(Table):
    __tablename__ = "jobs"
    __table_args__ = (Index(None, "state", "due_at"), Index(None, "owner_id", "id"))

    id: Mapped[str] = mapped_column(primary_key=True, default=lambda: new_id("job"))
    kind: Mapped[JobKind]
    subject_id: Mapped[str]
    owner_id: Mapped[str] = mapped_column(ForeignKey(Account.id))
    # The registry started it, not its owner. It waits behind the others, and only an admin may cancel it.
    automatic: Mapped[bool]
    state: Mapped[JobState] = mapped_column(default=JobState.QUEUED)
    # When a worker may claim it: a queued job's earliest start, or the end of a running job's lease.
    due_at: Mapped[datetime] = mapped_column(default=now)
    published_at: Mapped[datetime | None]
    worker: Mapped[str | None]
    attempt: Mapped[int] = mapped_column(default=0)
    attempts_left: Mapped[int]
    progress: Mapped[float] = mapped_column(default=0)
    stage: Mapped[str | None]
    error: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    finished_at: Mapped[datetime | None]

    def end(self, state: JobState, error: str | None = None) -> None:
        self.state, self.error, self.stage, self.finished_at = state, error, None, now()
