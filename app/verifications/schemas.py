from datetime import datetime
from typing import Literal

from pydantic import Field

from app.pictures import PictureView
from app.schemas import LEFT_OUT, Id, LongLine, Paging, Schema, SearchText
from app.units.schemas import Publication
from models.types import Basis, Verdict


class Search(Schema):
    unit_id: Id | None = Field(None, examples=LEFT_OUT)
    """Test against this unit alone, which is the stronger test."""
    candidates: int = Field(5, ge=1, le=100)
    """How many units to list."""
    source: LongLine | None = Field(None, examples=LEFT_OUT)
    """Where you say the image came from. The registry does not check it, or fetch it."""


class EarlierSearch(Schema):
    id: str | None
    """Null if somebody else made it."""
    kind: Literal["verification", "audit", "screening"]
    unit_id: str | None
    """The unit that it named."""
    units_searched: int
    verdict: Verdict | None
    created_at: datetime


class History(Schema):
    """Searches of the same file, or of the same pixels. An artist is told of their own alone."""

    first_seen_at: datetime
    earlier_search_count: int
    earlier_searches: list[EarlierSearch]
    """The first twenty, oldest first."""
    singled_out: bool = False
    """One of them may have picked the unit that this search names, or the images that it takes."""


class Standing(Schema):
    """How a unit and its nearest work stood when the result was given."""

    unit_registered_at: datetime
    work_registered_at: datetime
    registered_after_suspect: bool
    """The registry had seen the suspect before that work was registered."""
    publication: Publication | None
    disputed: bool
    """Another owner's objection to the unit awaited a ruling."""


class VerificationFilter(Paging):
    verdict: Verdict | None = None
    text: SearchText = ""
    """Part of the file's name, its source or the best candidate's title, or a whole id or SHA-256."""


class CopyView(Schema):
    work_id: str
    filename: str = Field(examples=["Harbour at dusk.jpg"])
    corners: list[tuple[float, float]] = Field(examples=[[(0.1, 0.2), (0.8, 0.2), (0.8, 0.7), (0.1, 0.7)]])
    """Where the work's corners lie, as fractions of the suspect's width and height. Outside 0 to 1 for a crop."""
    mirrored: bool
    inliers: int = Field(examples=[212])
    """How many local features agree on that placement."""


class CandidateView(Schema):
    unit_id: str
    unit_version: int
    title: str = Field(examples=["Harbour paintings"])
    basis: Basis
    score: float = Field(examples=[3.6])
    """About one look-alike in 10^score comes this close; a copy gets 100 more. No other unit moves it."""
    false_match_rate: float = Field(examples=[0.003])
    """How often an innocent image would score this high in this search. This is the evidence."""
    bit_accuracy: float = Field(examples=[1.0])
    """The share of the unit's 128 watermark bits read correctly. A label, not a probability."""
    misread_bits: str | None = Field(examples=["0" * 32])
    """128 bits in hex, set where the reading differs from the watermark. They tell nothing of the watermark itself."""
    matched: bool
    nearest_work_id: str
    copy_of: CopyView | None
    """The work that the suspect reproduces, when `basis` is `copy`."""
    standing: Standing | None
    """Null in a result from before the registry kept it."""


class VerificationView(PictureView):
    id: str
    verdict: Verdict
    summary: str = Field(examples=["The image is consistent with the style of “Harbour paintings”."])
    """The verdict and its limits, in plain words."""
    units_searched: int
    units_not_searched: int
    """Units that wait to be recomputed for a new method. While there are any, the verdict is never `no_match`."""
    candidates: list[CandidateView]
    """One entry a unit, best first, whatever the verdict."""
    unit_id: str | None
    """The unit that the request named."""
    claim_proved: bool | None
    """Null unless this was a claim."""
    source: str | None
    """Where the submitter says that the image came from."""
    rerun_of: str | None
    """The verification whose stored suspect this one examined again."""
    history: History | None
    """Null in a result from before the registry kept it."""
    fresh_test: bool
    """False if the unit or the image may have been picked out of a wider search. Then quote that search's rate."""
    method_version: str
    account_id: str
    created_at: datetime


class ClaimView(Schema):
    proved: bool
    """The identifier is the unit's, and the image matches it."""
    summary: str
    watermark: str | None = Field(examples=["00112233445566778899aabbccddeeff"])
    """The bits read from the image, if the claim is proved."""
    verification: VerificationView
    """Its `bit_accuracy` is under the identifier presented."""
