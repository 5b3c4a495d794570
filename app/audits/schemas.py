from datetime import datetime

from pydantic import Field

from app.audits.tables import AuditKind
from app.jobs.schemas import JobView
from app.jobs.tables import JobState
from app.schemas import LEFT_OUT, Id, Line, LongLine, Paging, Schema
from app.verifications.schemas import History, Standing
from models.types import Basis, Verdict


class Scope(Schema):
    unit_id: Id | None = Field(None, examples=LEFT_OUT)
    """Test against this unit alone, which is the stronger test."""


class NewAudit(Scope):
    kind: AuditKind = AuditKind.AUDIT
    """`audit`: the images are one model's outputs. `screening`: they come from mixed sources, and nothing is pooled."""
    title: Line | None = Field(None, examples=LEFT_OUT)
    source: LongLine | None = Field(None, examples=LEFT_OUT)
    """Where you say the images came from. The registry does not check it, or fetch it."""


class Bin(Schema):
    low: float = Field(examples=[0.9])
    high: float = Field(examples=[1.0])
    images: int = Field(examples=[41])


class Example(Schema):
    position: int
    filename: str
    sha256: str
    score: float
    nearest_work_id: str
    is_copy: bool
    """It reproduces that work."""


class AuditUnitView(Schema):
    unit_id: str
    unit_version: int
    title: str = Field(examples=["Harbour paintings"])
    basis: Basis
    matched: bool
    score: float = Field(examples=[4.2])
    false_match_rate: float = Field(examples=[0.0004])
    """How often a batch from an innocent model would score this high in this search. This is the evidence."""
    share: float = Field(examples=[0.8])
    """The estimated share of the distinct images that is consistent with the unit."""
    share_low: float = Field(examples=[0.66])
    share_high: float = Field(examples=[0.9])
    """The ends of its 95% interval."""
    copies: int
    """Distinct images that reproduce one of the unit's works."""
    distribution: list[Bin]
    """The watermark distribution: images by their share of right bits. Bits are a label, not a probability."""
    average_accuracy: float = Field(examples=[0.9])
    """The paper's Avg acc."""
    all_bits_share: float = Field(examples=[0.8])
    """The paper's t@k@100%wd: the share of images that read all 128 bits."""
    examples: list[Example]
    """The strongest, first."""
    standing: Standing


class Counts(Schema):
    distinct: int
    duplicates: int
    refused: int


class Screened(Schema):
    """Duplicates count once."""

    matches: int
    leads: int
    expected_by_chance: int
    """Up to this many matches are expected if every image is innocent."""


class AuditResult(Schema):
    verdict: Verdict | None
    """Of the pooled evidence. Null for a screening."""
    summary: str
    counts: Counts
    screened: Screened | None
    """Null for an audit."""
    units_searched: int
    units_not_searched: int
    """Units that wait to be recomputed for a new method. While there are any, no verdict is `no_match`."""
    history: History
    """Of the searches that held any of these images."""
    method_version: str
    finished_at: datetime


class AuditView(Schema):
    id: str
    kind: AuditKind
    state: JobState
    title: str | None
    source: str | None
    unit_id: str | None
    """The unit that the request named."""
    rerun_of: str | None
    files: int
    """How many were sent, zips' members and refused ones included."""
    account_id: str
    created_at: datetime
    job: JobView
    result: AuditResult | None
    """Null until the state is `done`. It never changes."""
    fresh_test: bool
    """False if the unit or the images may have been picked out of a wider search. Then quote that search's rate."""
    units: list[AuditUnitView]
    """Every matched unit and a few runners-up, best first. Empty for a screening."""


class AuditImageView(Schema):
    position: int
    """In the order sent, from 0."""
    filename: str
    sha256: str | None
    refusal: str | None
    """Why the file was left out."""
    frame: int | None
    """Which frame of an animation was used."""
    duplicate_of: int | None
    """The position of an earlier image that this one repeats."""
    verdict: Verdict | None
    """For this image alone, in a screening. The fields below describe its best unit."""
    unit_id: str | None
    title: str | None
    basis: Basis | None
    score: float | None
    false_match_rate: float | None
    nearest_work_id: str | None
    work_registered_at: datetime | None


class AuditFilter(Paging):
    kind: AuditKind | None = None
    state: JobState | None = None


class ImageFilter(Schema):
    limit: int = Field(50, ge=1, le=200)
    after: int | None = Field(None, ge=0, le=2**30)
    """The `next` of the page before."""
    verdict: Verdict | None = None
    refused: bool | None = None


class ImagePage(Schema):
    items: list[AuditImageView]
    """In the order sent."""
    next: int | None
