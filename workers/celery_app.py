"""The worker that `zmark worker` starts: Celery delivers a job's id, and `run_job` does the rest."""

import os
import socket

from app.jobs.relay import RUN_JOB, celery_for
from app.registry import Registry
from app.settings import Settings
from workers.context import Worker
from workers.run import run_job


def main() -> None:
    settings = Settings()
    if settings.broker_url is None:
        raise SystemExit("Set ZMARK_BROKER_URL to a Redis URL. Without one, `zmark serve` runs the jobs itself.")
    worker = Worker(Registry(settings), f"{os.getpid()}@{socket.gethostname()}")
    celery = celery_for(settings.broker_url)

    @celery.task(name=RUN_JOB)
    def task(job_id: str) -> None:
        run_job(worker, job_id)

    # One job already fills the cores or the GPU, and the solo pool never forks, which CUDA would not survive.
    options = ["--pool=solo", "--loglevel=INFO", "--without-gossip", "--without-mingle", f"--hostname={worker.name}"]
    celery.worker_main(["worker", *options])


if __name__ == "__main__":
    main()
