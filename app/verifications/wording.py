"""A result in plain words. It says "consistent with", never "infringes" or "was trained on"."""

from collections.abc import Mapping

from app.phrases import counted, odds
from app.verifications.schemas import History, Standing
from app.verifications.tables import Verification
from models.types import Verdict

LIMITS = (
    "A match means that an image is consistent with registered works. It does not show that any right was breached, "
    "what a model learned from, or even that the image was generated: the artist's own new work matches too.",
    "A style alone is seldom protected by law, and registration does not prove authorship.",
    "The error rate says how often innocent images come this close. It is not the probability that these are innocent. "
    "It was estimated on other artists' works, and may not hold for pictures unlike those.",
    "An inconclusive result is a lead, not an accusation. “No match” is no clearance: many mimics go unrecognised.",
)
AUDIT_LIMITS = {
    "audit": (
        "The error rate takes the images to be one model's outputs, and not picked for their likeness. "
        "The registry has only the submitter's word for that.",
    ),
    "screening": ("Each image was judged alone. Among many images some match by chance, and nothing tells which.",),
}
TO_SETTLE = (
    "More images from the same source. If a model made this one, a few dozen of its outputs on varied themes, audited "
    "against this unit alone, are far stronger evidence.",
    "Failing that, one other image from that source, tested against this unit alone. Testing this same image again "
    "is not a fresh test.",
)
TO_SETTLE_A_BATCH = (
    "Fresh outputs of the same model, more of them and on more varied themes, audited against this unit alone. "
    "Auditing these same images again is not a fresh test.",
)
NOT_FRESH = "The suspect had been part of a wider search before, so this is not a fresh test."
BITS = (
    "The watermark's bits are a label, not evidence: a wrong match can read all 128 too. "
    "They must not be turned into a probability."
)


def outcome(verdict: str | None, units_not_searched: int) -> str | None:
    """While some units wait to be recomputed, every innocent image is `inconclusive`. That is no lead."""
    return "undecided" if verdict == Verdict.INCONCLUSIVE and units_not_searched else verdict


def error_rate(rate: float, units_searched: int) -> str:
    return _by_chance("an innocent image", rate, units_searched)


def batch_error_rate(rate: float, units_searched: int) -> str:
    return _by_chance("a batch from an innocent model", rate, units_searched)


def _by_chance(innocent: str, rate: float, units_searched: int) -> str:
    how_often = "more often than not" if rate > 0.5 else f"in about {odds(rate)} tries"
    return f"In a search of {counted(units_searched, 'unit')}, {innocent} would come this close {how_often}."


def summarise(result: Verification) -> str:
    standings = {c.title: Standing.model_validate(c.standing) for c in result.candidates if c.matched and c.standing}
    history = History.model_validate(result.history)
    return " ".join([_finding(result), *caveats(history, standings, result.units_not_searched)])


def claimed(proved: bool, matched: bool) -> str:
    """Unless the image matches, it says nothing of the identifier."""
    if proved:
        return "The image matches the unit, and your identifier reads the unit's watermark out of it."
    if matched:
        return "The image matches the unit, but this is not the unit's identifier, so no watermark comes out."
    return "The image does not match the unit, so no identifier would read a watermark out of it."


def caveats(history: History, matched: Mapping[str, Standing], waiting: int) -> list[str]:
    """What qualifies a verification's or an audit's finding. `matched` is by title."""
    notes = []
    for title, standing in matched.items():
        if standing.registered_after_suspect:
            whole = standing.unit_registered_at > history.first_seen_at
            notes.append(
                f"{'' if whole else 'The nearest work of '}“{title}” was registered after the suspect was first seen, "
                f"on {history.first_seen_at:%Y-%m-%d}."
            )
        if standing.disputed:
            notes.append(f"Another owner disputes “{title}”, and no admin has ruled yet.")
    if matched and history.singled_out:
        notes.append(NOT_FRESH)
    if waiting:
        notes.append(f"Units not searched, because they wait to be recomputed: {waiting}. Try again later.")
    return notes


def _finding(result: Verification) -> str:
    if not result.candidates:
        return "There was no unit to search, so this says nothing about the image."
    best = result.candidates[0]
    if result.verdict is Verdict.NO_MATCH:
        return "No unit searched is consistent with the image. That is no clearance: mimics can go unrecognised."
    if outcome(result.verdict, result.units_not_searched) == "undecided":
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
