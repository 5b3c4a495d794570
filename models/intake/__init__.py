"""From the files that people really have to pictures as a viewer shows them, or to a clear refusal."""

from models.intake.files import Entry, unpack
from models.intake.picture import Picture, preview, read_picture
from models.intake.refusal import Refusal, TooLarge

__all__ = ["Entry", "Picture", "Refusal", "TooLarge", "preview", "read_picture", "unpack"]
