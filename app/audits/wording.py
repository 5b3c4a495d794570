"""An audit's result in plain words. It says "consistent with", never "infringes" or "was trained on"."""

from collections.abc import Sequence

from app.audits.schemas import AuditImageView, AuditResult, AuditUnitView, Screened
from app.phrases import counted
from app.verifications.wording import NOT_FRESH, caveats
from models.types import Basis, Verdict


def summarise(result: AuditResult, units: Sequence[AuditUnitView], distinct: Sequence[AuditImageView]) -> str:
    if not result.units_searched:
        finding = "There was no unit to search, so this says nothing about the images."
    elif result.screened:
        finding = _screening(result, result.screened, distinct)
    else:
        finding = _audit(result, units)
    standings = {unit.title: unit.standing for unit in units if unit.matched}
    notes = caveats(result.history, standings, result.units_not_searched)
    if duplicates := result.counts.duplicates:
        notes.append(f"Duplicates, which count once: {duplicates:,}.")
    if refused := result.counts.refused:
        notes.append(f"Files that could not be read: {refused:,}.")
    return " ".join([finding, *notes])


def _screening(result: AuditResult, screened: Screened, distinct: Sequence[AuditImageView]) -> str:
    stale = result.history.singled_out
    by_chance = "" if stale else f", up to {screened.expected_by_chance:,} expected by chance,"
    finding = (
        f"{counted(screened.matches, 'match', 'matches')}{by_chance} among {counted(len(distinct), 'distinct image')}. "
        f"Each image was judged alone, and no match is no clearance.{f' {NOT_FRESH}' if stale else ''}"
    )
    dates = [image.work_registered_at for image in distinct if image.verdict is Verdict.MATCH]
    if later := sum(date is not None and date > result.history.first_seen_at for date in dates):
        finding += f" Matches to works registered after the first of these images was seen: {later:,}."
    return finding


def _audit(result: AuditResult, units: Sequence[AuditUnitView]) -> str:
    images = counted(result.counts.distinct, "distinct image")
    if matched := [_likeness(unit) for unit in units if unit.matched]:
        return (
            f"The batch of {images} is consistent with {', and with '.join(matched)}. "
            "This does not show how the images were made, or whether their maker had permission."
        )
    if result.verdict is Verdict.NO_MATCH:
        return (
            f"No unit searched is consistent with the batch of {images}. "
            "That is no clearance: mimics can go unrecognised."
        )
    if result.units_not_searched or not units:
        return f"No unit that could be searched matches the batch of {images}."
    return (
        f"The nearest unit to the batch of {images} is “{units[0].title}”, but the evidence falls short of a match. "
        "Audit fresh outputs of the same model, on varied themes, against that unit alone."
    )


def _likeness(unit: AuditUnitView) -> str:
    if unit.basis is Basis.COPY:
        return f"copies of works in “{unit.title}” ({counted(unit.copies, 'image')})"
    share = f"about {unit.share:.0%} of the images, between {unit.share_low:.0%} and {unit.share_high:.0%}"
    return f"the {unit.basis} of “{unit.title}” ({share})"
