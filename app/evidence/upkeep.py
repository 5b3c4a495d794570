"""What a serving registry does unasked. Several processes may do it at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from app.accounts import access
from app.background import every
from app.erasure import files
from app.evidence import backlog
from app.ledger import checkpoints
from app.registry import Registry

_MINUTE = 60
_HOUR = 3600


@contextmanager
def running(registry: Registry) -> Iterator[None]:
    with (
        every(_MINUTE, partial(tend_log, registry)),
        every(_MINUTE, partial(files.delete_due, registry)),
        every(_MINUTE, partial(access.forget_old, registry)),
        every(_HOUR, partial(files.doom_strays, registry)),
    ):
        yield


def tend_log(registry: Registry) -> None:
    backlog.enter_all(registry)
    checkpoints.stamp(registry, checkpoints.latest(registry))
