from datetime import datetime

from pydantic import Field

from app.jobs.tables import JobKind, JobState
from app.schemas import Paging, Schema


class JobView(Schema):
    id: str
    kind: JobKind
    subject_id: str
    """The unit that it works on."""
    state: JobState
    automatic: bool
    """The registry started it, after a change of method."""
    progress: float = Field(examples=[0.4])
    """From 0 to 1."""
    stage: str | None = Field(examples=["reading the works"])
    attempt: int
    error: str | None
    created_at: datetime
    finished_at: datetime | None


class JobFilter(Paging):
    state: JobState | None = None
