"""Per-account quotas. Verification is an oracle for an evader, and a claim is one for whoever guesses at z."""

import math
import time

from limits import parse
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from app.errors import QuotaExceeded


class Quota:
    def __init__(self, what: str, rate: str, *, enforced: bool) -> None:
        self._what = what
        self._rate = parse(rate)
        self._enforced = enforced
        self._limiter = MovingWindowRateLimiter(MemoryStorage())

    def spend(self, account_id: str) -> None:
        if self._enforced and not self._limiter.hit(self._rate, account_id):
            wait = max(1, math.ceil(self._limiter.get_window_stats(self._rate, account_id).reset_time - time.time()))
            raise QuotaExceeded(
                f"You have used your quota of {self._what} ({self._rate}). Try again in {wait} s.", retry_after=wait
            )
