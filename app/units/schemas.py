from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from app.accounts.roles import Role
from app.jobs.schemas import JobView
from app.pictures import PictureView
from app.schemas import LEFT_OUT, Id, Line, LongLine, Paging, Schema, SearchText
from app.units.tables import UnitState
from models.intake.limits import MAX_WORKS_PER_UNIT
from models.types import Kind

TypedSecret = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)]


class NewUnit(Schema):
    title: Line = Field(examples=["Harbour paintings"])
    kind: Kind = Kind.STYLE
    """`style` protects a manner, `subject` a character or an object."""
    watermark: TypedSecret | None = Field(None, examples=LEFT_OUT)
    """32 hex digits, or any text to hash. Generated when left out."""
    allow_surrogate: bool = False
    """Let the registry fine-tune an image generator on the works, to learn what imitations look like, and delete it."""


class FileResult(Schema):
    filename: str = Field(examples=["Harbour at dusk.jpg"])
    accepted: bool
    detail: str = Field(examples=["JPEG, 3000 x 2000 pixels."])
    """How the file was read, or why it was left out."""
    work_id: str | None = None


class DistinctivenessView(Schema):
    works: int = Field(examples=[20])
    recognised: int | None = Field(examples=[18])
    """How many works the unit recognises when each is left out of it. Null when there are too few to try."""
    cohort_match_rate: float = Field(examples=[0.002])
    """The share of the cohort, of unregistered manners or things, that matches the unit."""
    outliers: list[str]
    """Ids of works that stand apart from the rest."""
    advice: list[str]
    too_broad: bool


class UnitView(Schema):
    id: str
    owner_id: str
    title: str = Field(examples=["Harbour paintings"])
    kind: Kind
    state: UnitState
    """The state of the latest version."""
    detail: str | None
    """Why the unit is held or contested, has failed, or was withdrawn by a ruling."""
    served_version: int | None
    """The version that searches use, counted from 1. It stays in service until a later one is active."""
    work_count: int
    created_at: datetime
    watermark: str | None = Field(examples=["00112233445566778899aabbccddeeff"])
    """For the owner only."""
    job: JobView | None
    """The latest computation. For the owner and admins."""
    distinctiveness: DistinctivenessView | None
    """Of the latest computed version. For the owner and admins."""
    proxy_samples: int
    """How many proxies of that version can be seen, at `proxies/0` and on. For the owner and admins."""
    proxy_generator: str | None = Field(examples=["reframe"])
    """What made that version's proxies: the names of edits, or `lora:` and a base model. Null if it has none."""
    allow_surrogate: bool
    """Whether the owner agreed to a fine-tuned surrogate."""


class UnitWithFiles(UnitView):
    works: list[FileResult]
    """One result for each file sent, and for each file in a zip."""


class Registration(UnitWithFiles):
    identifier: str | None
    """The identifier z, if the registry generated it. Keep it: it is not stored, and a claim needs it."""


class Declaration(Schema):
    published_on: date = Field(examples=["2019-05-04"])
    where: LongLine = Field(examples=["Harbour Gallery, spring show"])
    """A place, a publication or an address. The registry does not check it, or fetch it."""
    work_ids: list[Id] | None = Field(None, min_length=1, max_length=MAX_WORKS_PER_UNIT, examples=[None])
    """Every present work of the unit, if left out."""


class Publication(Schema):
    """The owner's own word on when and where a work was first published."""

    published_on: date
    where: str
    declared_at: datetime


class WorkView(PictureView):
    id: str
    created_at: datetime
    publication: Publication | None


class ViewingView(Schema):
    id: str
    work_id: str
    role: Role
    account_id: str | None
    """For admins: an owner is not told who is looking into a case."""
    created_at: datetime


class UnitFilter(Paging):
    state: UnitState | None = None
    owner_id: Id | None = None
    text: SearchText = ""
    """Part of a title, or a whole id."""


class Ruling(Schema):
    decision: Literal["release", "reject"]
    reason: Line | None = Field(None, examples=["The works are by many hands"])
    """The owner of a rejected unit reads it."""
