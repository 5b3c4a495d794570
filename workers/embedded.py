"""The worker that `zmark serve` starts: it polls the table for as long as the server lives."""

import logging
import os
import signal
import socket
import sys
import threading
import time

from filelock import FileLock

from app.errors import Outage
from app.jobs import leases, presence
from app.logs import configure_logging
from app.registry import Registry
from app.settings import Settings
from app.storage import sha256
from workers.context import Worker
from workers.run import run_job

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.25
_OUTAGE_SECONDS = 5


def main() -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):  # Ctrl-C and systemd signal the server too, which then dismisses us
        signal.signal(stop, signal.SIG_IGN)
    settings = Settings()
    configure_logging(settings.log_format)
    registry = Registry(settings)
    # Servers that share a PostgreSQL database each have a worker. A name goes with one `worker.lock`.
    name = f"embedded-{sha256(bytes(settings.data_dir.resolve()))[:4]}@{socket.gethostname()}"
    on_duty = threading.Event()
    threading.Thread(target=_leave_with_server, args=[registry, name, on_duty], daemon=True).start()
    with FileLock(registry.settings.data_dir / "worker.lock"):
        on_duty.set()
        # The lock proves that the last embedded worker is dead, so its leases need not run out.
        leases.requeue(registry, name)
        worker = Worker(registry, name)
        with worker.on_duty():
            while True:
                _poll(worker)


def _poll(worker: Worker) -> None:
    try:
        if job_id := leases.next_due(worker.registry):
            run_job(worker, job_id)
        else:
            time.sleep(_POLL_SECONDS)
    except Outage as outage:
        log.warning(outage.explained())
        time.sleep(_OUTAGE_SECONDS)


def _leave_with_server(registry: Registry, name: str, on_duty: threading.Event) -> None:
    os.read(sys.stdin.fileno(), 1)
    try:
        if on_duty.is_set():
            leases.refund(registry, name)
            presence.check_out(registry, name)
    finally:
        os._exit(0)  # the main thread may be deep in a computation
