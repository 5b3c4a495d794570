"""What a job is given, and what it gives back."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

from PIL import Image
from sqlalchemy.orm import Session

from app.background import every
from app.errors import Outage
from app.jobs import presence
from app.jobs.tables import Queue
from app.registry import Registry
from models.diffusion import UnusableModel
from models.diffusion.recipe import Mimicry
from models.method import Method
from models.proxies import ProxyGenerator

log = logging.getLogger(__name__)

DECODERS = 2  # each holds a whole file, and a cancelled job waits for them

# A job's last step, run in the transaction that marks it done.
Record = Callable[[Session], None]


class JobFailure(Exception):
    """A job's failure, in words that its owner may read."""


class GpuLost(SystemExit):
    """The worker must end, and leave it to its supervisor to start another."""


class Worker:
    def __init__(self, registry: Registry, name: str, queue: Queue = Queue.CPU) -> None:
        self.registry = registry
        self.name = name
        self.queue = queue
        self.leaving = False  # set it, and the job in hand goes back to the queue at its next report of progress
        self._device = registry.settings.device

    @cached_property
    def method(self) -> Method:
        method = Method.load(self.registry.settings.device, self.registry.settings.fitted_dir, bulk=True)
        self._device = "cuda" if method.encoder.on_gpu else "cpu"
        return method

    @cached_property
    def surrogate(self) -> ProxyGenerator | None:
        """Loaded by the first job that may use it. None where it is off, as it is on a CPU unless asked for."""
        settings = self.registry.settings
        if not settings.surrogate or not (self.method.encoder.on_gpu or settings.surrogate_on_cpu):
            return None
        from models.diffusion.surrogate import Surrogate

        try:
            return Surrogate(settings.surrogate_model, settings.device, Mimicry(steps=settings.surrogate_steps))
        except UnusableModel as error:
            raise JobFailure(
                "The weights of the surrogate's base model are missing or unusable. "
                "Retry once the registry's operator has checked ZMARK_SURROGATE_MODEL."
            ) from error

    def check_gpu(self) -> None:
        """Some CUDA errors last as long as the process, which would go on to fail every job in its queue."""
        if self._device == "cuda":
            try:
                self.method.encoder([Image.new("RGB", (self.method.view_side,) * 2)])
            except Exception as error:
                log.exception("The GPU no longer runs the encoder, so this worker is stopping.")
                raise GpuLost(1) from error

    @contextmanager
    def on_duty(self) -> Iterator[None]:
        """Show this worker to the relay and to admins, for as long as the block lasts."""

        def check_in() -> None:
            presence.check_in(self.registry, self.name, self.queue, self._device)
            if file := self.registry.settings.heartbeat_file:  # for a container's health check
                file.touch()

        with suppress(Outage):
            check_in()
        try:
            with every(self.registry.settings.job_lease_seconds / 4, check_in):
                yield
        finally:
            with suppress(Outage):
                presence.check_out(self.registry, self.name)
