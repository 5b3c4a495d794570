"""Numbers as people say them. Client commands use it, so it imports no library."""


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or f'{one}s'}"


def odds(rate: float) -> str:
    return "over 1 in 2" if rate > 0.5 else f"1 in {float(f'{1 / max(rate, 1e-9):.2g}'):,.0f}"


def by_chance(rate: float, fresh_test: bool) -> str:
    """The rate of a test that was not fresh overstates the evidence, so it is never quoted."""
    return odds(rate) if fresh_test else "not a fresh test"
