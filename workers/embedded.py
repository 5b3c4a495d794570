"""The worker that `zmark serve` starts: it polls the table for as long as the server lives."""

import os
import signal
import sys
import threading
import time

from filelock import FileLock

from app.jobs import leases
from app.logs import configure_logging
from app.registry import Registry
from app.settings import Settings
from workers.context import Worker
from workers.run import run_job

_NAME = "embedded"
_POLL_SECONDS = 0.1


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the server too, which then dismisses this worker
    configure_logging()
    registry = Registry(Settings())
    on_duty = threading.Event()
    threading.Thread(target=_leave_with_server, args=[registry, on_duty], daemon=True).start()
    with FileLock(registry.settings.data_dir / "worker.lock"):
        on_duty.set()
        # The lock proves that the last embedded worker is dead, so its leases need not run out.
        leases.requeue(registry, _NAME)
        worker = Worker(registry, _NAME)
        while True:
            if job_id := leases.next_due(registry):
                run_job(worker, job_id)
            else:
                time.sleep(_POLL_SECONDS)


def _leave_with_server(registry: Registry, on_duty: threading.Event) -> None:
    os.read(sys.stdin.fileno(), 1)
    try:
        if on_duty.is_set():
            leases.refund(registry, _NAME)
    finally:
        os._exit(0)  # the main thread may be deep in a computation
