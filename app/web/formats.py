"""How templates show numbers, times and bits."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from markupsafe import Markup
from starlette.datastructures import URL

from app.db import now
from app.phrases import by_chance, counted, odds
from app.verifications.wording import outcome
from models.watermark import BITS

_SPANS = ((86_400, "day"), (3_600, "hour"), (60, "minute"))


def percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.01 or 0.99 < share < 1 else f"{share:.0%}"


def day(time: datetime) -> Markup:
    return Markup('<time datetime="{}">{} {:%b %Y}</time>').format(time.isoformat()[:10], time.day, time)


def moment(time: datetime) -> Markup:
    stamp = time.isoformat(timespec="seconds")
    return Markup('<time datetime="{}">{} {:%b %Y, %H:%M} UTC</time>').format(stamp, time.day, time)


def duration(seconds: float) -> str:
    length, name = next((span for span in _SPANS if seconds >= 2 * span[0]), (1, "second"))
    return counted(max(0, int(seconds // length)), name)


def ago(time: datetime) -> str:
    return f"{duration((now() - time).total_seconds())} ago"


def sentence(name: str) -> str:
    """A name from the code, such as `no_match`, as words."""
    return (name[:1].upper() + name[1:]).replace("_", " ")


def bits(digits: str) -> list[bool]:
    return [bit == "1" for bit in f"{int(digits, 16):0{BITS}b}"]


def with_query(url: URL, **changes: object) -> str:
    """This page's address with some parameters replaced. None removes one."""
    given = {name: value for name, value in changes.items() if value is not None}
    changed = url.remove_query_params(list(changes)).include_query_params(**given)
    return f"{changed.path}?{changed.query}" if changed.query else changed.path


FILTERS: dict[str, Callable[..., Any]] = {
    format.__name__: format
    for format in (counted, odds, by_chance, percent, day, moment, duration, ago, sentence, outcome, bits, with_query)
}
