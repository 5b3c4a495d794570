"""Tell Celery workers about committed jobs, and tell them again when a message or a worker has been lost."""

from datetime import timedelta

from celery import Celery
from sqlalchemy import or_, update

from app.db import now
from app.jobs import leases
from app.jobs.tables import Job
from app.registry import Registry

RUN_JOB = "zmark.run_job"
_BATCH = 100


def celery_for(broker_url: str) -> Celery:
    celery = Celery("zmark", broker=broker_url)
    celery.conf.update(
        accept_content=["json"],
        task_default_queue="cpu",
        task_ignore_result=True,
        worker_prefetch_multiplier=1,
        broker_connection_max_retries=None,
    )
    return celery


def publish_due(registry: Registry, celery: Celery) -> None:
    """A message too many is harmless: only one worker can claim the job."""
    overdue = now() - timedelta(seconds=registry.settings.job_lease_seconds)
    query = leases.due().where(or_(Job.published_at.is_(None), Job.published_at < overdue)).limit(_BATCH)
    with registry.db.read() as session:
        job_ids = [job.id for job in session.scalars(query)]
    for job_id in job_ids:
        celery.send_task(RUN_JOB, args=[job_id], ignore_result=True)
        with registry.db.write() as session:
            session.execute(update(Job).where(Job.id == job_id).values(published_at=now()))
