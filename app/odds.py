"""A rate as people say it, and when it must not be quoted. Client commands use it, so it imports no library."""

from collections.abc import Iterable


def odds(rate: float) -> str:
    return "over 1 in 2" if rate > 0.5 else f"1 in {float(f'{1 / max(rate, 1e-9):.2g}'):,.0f}"


def follows_a_wider_search(earlier: Iterable[tuple[str, str | None]], *, named: bool, alone: bool) -> bool:
    """The unit that a search names, or the image that it takes alone, may have been picked as a winner.

    `earlier` holds each earlier search's kind, and the unit that it named.
    """
    return any((named and unit_id is None) or (alone and kind != "verification") for kind, unit_id in earlier)
