"""What a report pictures. It names every candidate, but shows the works of no more artists than it must."""

from collections.abc import Sequence

from app.evidence.format import Json
from app.verifications.wording import outcome

_EXAMPLES = 4
_SCREENED = 12


def featured(candidates: Sequence[Json], result: Json) -> list[Json]:
    """Every match, or else the lead."""
    if outcome(result["verdict"], result["units_not_searched"]) == "inconclusive":
        return list(candidates[:1])
    return [candidate for candidate in candidates if candidate["matched"]]


def nearest_work(candidate: Json) -> str:
    return str(candidate["copy_of"]["work_id"] if candidate["copy_of"] else candidate["nearest_work_id"])


def examples(unit: Json) -> list[Json]:
    return [example for example in unit["examples"] if example["sha256"]][:_EXAMPLES]


def ranked(images: Sequence[Json]) -> list[Json]:
    """A screening's matches and then its leads, strongest first."""
    flagged = (
        i for i in images if i["verdict"] in ("match", "inconclusive") and i["unit_id"] and i["duplicate_of"] is None
    )
    return sorted(flagged, key=lambda image: (image["verdict"] != "match", -image["score"]))


def screened(images: Sequence[Json]) -> list[Json]:
    return [image for image in ranked(images) if image["verdict"] == "match" and image["sha256"]][:_SCREENED]
