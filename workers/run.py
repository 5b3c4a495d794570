"""`run_job`, which both the embedded worker and the Celery task call."""

import logging
from contextlib import suppress

from app.background import every
from app.jobs import leases
from app.jobs.leases import Lease, LeaseLost
from app.jobs.tables import JobKind
from app.registry import Registry
from workers.compute_unit import compute_unit
from workers.context import Worker

log = logging.getLogger(__name__)

_HANDLERS = {JobKind.COMPUTE_UNIT: compute_unit}
_HEARTBEAT_SECONDS = 0.5


class Heartbeat:
    """Carries a job's progress to the table, and the news of a lost lease back to the job."""

    def __init__(self, registry: Registry, lease: Lease) -> None:
        self._registry, self._lease = registry, lease
        self._status: tuple[float, str | None] = (0, None)
        self._lost = False

    def report(self, fraction: float, stage: str) -> None:
        if self._lost:
            raise LeaseLost
        self._status = fraction, stage

    def beat(self) -> None:
        try:
            leases.renew(self._registry, self._lease, *self._status)
        except LeaseLost:
            self._lost = True


def run_job(worker: Worker, job_id: str) -> None:
    """Run one attempt. Calling it for a job that has ended, or that another worker holds, does nothing."""
    registry = worker.registry
    if (lease := leases.claim(registry, job_id, worker.name)) is None:
        return
    log.info("Started %s, attempt %d.", job_id, lease.attempt)
    heartbeat = Heartbeat(registry, lease)
    try:
        with every(_HEARTBEAT_SECONDS, heartbeat.beat):
            record = _HANDLERS[lease.kind](worker, lease.subject_id, heartbeat.report)
        with registry.db.write() as session:
            leases.finish(session, lease)
            record(session)
    except LeaseLost:
        log.info("Dropped %s: it was cancelled, or given to another worker.", job_id)
    except Exception as error:
        log.exception("Failed at %s.", job_id)
        with suppress(LeaseLost):
            # The owner reads this, and an exception's text can hold the server's paths.
            leases.fail(registry, lease, f"The job failed with {type(error).__name__}. The registry's log says more.")
    else:
        log.info("Finished %s.", job_id)
