"""A result in plain words. It says "consistent with", never "infringes" or "was trained on"."""

from app.verifications.tables import Verification
from models.types import Verdict


def summarise(result: Verification) -> str:
    waiting = result.units_not_searched
    if not waiting:
        return _finding(result)
    return f"{_finding(result)} Units not searched, because they wait to be recomputed: {waiting}. Try again later."


def _finding(result: Verification) -> str:
    if not result.candidates:
        return "There was no unit to search, so this says nothing about the image."
    best = result.candidates[0]
    if result.verdict is Verdict.NO_MATCH:
        return "No unit searched is consistent with the image. That is no clearance: mimics can go unrecognised."
    if result.verdict is Verdict.INCONCLUSIVE and result.units_not_searched:
        return "No unit that could be searched matches the image."
    if result.verdict is Verdict.INCONCLUSIVE:
        return (
            f"The nearest unit is “{best.title}”, but the evidence falls short of a match. "
            "Compare the image with its works, or test other images from the same source against that unit alone."
        )
    if copies := [f"{c.copy_of['filename']}, a work in “{c.title}”" for c in result.candidates if c.copy_of]:
        finding = f"The image is consistent with a copy of {', and of '.join(copies)}."
    else:
        finding = f"The image is consistent with the {best.basis} of “{best.title}”."
    return f"{finding} This does not show who made it, how, or whether they had permission."
