"""Whether a search's error rate can be quoted."""

from collections.abc import Mapping
from typing import Any


def is_fresh(history: Mapping[str, Any] | None, *, named: bool, alone: bool) -> bool:
    """Not if the unit that it names, or the image that it takes alone, may have won an earlier and wider search."""
    earlier = history["earlier_searches"] if history else ()
    return not any((named and not past["unit_id"]) or (alone and past["kind"] != "verification") for past in earlier)
