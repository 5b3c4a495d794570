"""What is recorded about a stored image, be it a work or a suspect."""

from pydantic import Field
from sqlalchemy.orm import Mapped

from app.schemas import Schema
from models.intake import Picture


class PictureColumns:
    filename: Mapped[str]
    sha256: Mapped[str]
    format: Mapped[str]
    width: Mapped[int]
    height: Mapped[int]
    frame: Mapped[int | None]


class PictureView(Schema):
    filename: str = Field(examples=["Harbour at dusk.jpg"])
    sha256: str
    """Of the bytes as they were sent."""
    format: str = Field(examples=["JPEG"])
    width: int = Field(examples=[3000])
    height: int = Field(examples=[2000])
    frame: int | None = Field(examples=[None])
    """Which frame of an animation was used, counted from 0."""


def picture_columns(picture: Picture, filename: str, sha256: str) -> dict[str, object]:
    return {
        "filename": filename,
        "sha256": sha256,
        "format": picture.format,
        "width": picture.size[0],
        "height": picture.size[1],
        "frame": picture.frame,
    }
