"""What a job is given, and what it gives back."""

from collections.abc import Callable
from functools import cached_property

from sqlalchemy.orm import Session

from app.registry import Registry
from models.method import Method

# A job's last step, run in the transaction that marks it done.
Record = Callable[[Session], None]


class Worker:
    def __init__(self, registry: Registry, name: str) -> None:
        self.registry = registry
        self.name = name

    @cached_property
    def method(self) -> Method:
        """Loaded by the first job, so that a worker starts at once and never touches CUDA before a fork."""
        return Method.load(self.registry.settings.device)
