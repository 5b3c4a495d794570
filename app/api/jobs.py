from typing import Annotated

from fastapi import Query

from app.api.dependencies import Anyone, TheRegistry
from app.api.guard import guarded_router
from app.jobs import service
from app.jobs.schemas import JobFilter, JobView
from app.schemas import Id, Page

router = guarded_router("jobs")


@router.get("/jobs")
def list_jobs(registry: TheRegistry, caller: Anyone, wanted: Annotated[JobFilter, Query()]) -> Page[JobView]:
    """Your jobs. An admin sees everyone's."""
    return service.list_visible(registry, caller, wanted)


@router.get("/jobs/{job_id}")
def read_job(registry: TheRegistry, caller: Anyone, job_id: Id) -> JobView:
    return service.read(registry, caller, job_id)


@router.post("/jobs/{job_id}/cancel")
def cancel_job(registry: TheRegistry, caller: Anyone, job_id: Id) -> JobView:
    """Stop a job. Its unit becomes `failed`, and can be retried."""
    return service.cancel(registry, caller, job_id)
