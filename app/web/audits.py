"""Many images at once: a model's outputs, or a mixed pile."""

from typing import Annotated

from fastapi import File, Form, Query, Request, Response

from app.accounts import service as accounts
from app.api.audits import AuditForm
from app.api.dependencies import Anyone, TheRegistry
from app.api.forms import as_upload
from app.audits import service, submission
from app.audits.schemas import AuditFilter, ImageFilter, Scope
from app.evidence import selection
from app.jobs.tables import UNFINISHED
from app.matches import service as matches
from app.schemas import Id
from app.units import service as units
from app.units import works
from app.verifications.wording import outcome
from app.web.rendering import render
from app.web.routing import go_to, page_router, reload

router = page_router("/audits")
uploads = page_router("/audits", body_limit=None)


@router.get("")
def list_audits(
    request: Request, registry: TheRegistry, caller: Anyone, wanted: Annotated[AuditFilter, Query()]
) -> Response:
    return render(request, "audits/list.html", audits=service.list_visible(registry, caller, wanted))


@router.get("/new")
def show_submission(request: Request, registry: TheRegistry, caller: Anyone, unit_id: Id | None = None) -> Response:
    return render(request, "audits/new.html", unit=units.read(registry, caller, unit_id) if unit_id else None)


@uploads.post("")
def submit_audit(
    request: Request, registry: TheRegistry, caller: Anyone, form: Annotated[AuditForm, File()]
) -> Response:
    audit = submission.submit(registry, caller, form, [as_upload(file) for file in form.images])
    return go_to(request, f"/audits/{audit.id}")


@router.get("/{audit_id}")
def read_audit(
    request: Request, registry: TheRegistry, caller: Anyone, audit_id: Id, wanted: Annotated[ImageFilter, Query()]
) -> Response:
    audit = service.read(registry, caller, audit_id)
    verdict = outcome(audit.result.verdict, audit.result.units_not_searched) if audit.result else None
    images = service.list_images(registry, caller, audit_id, wanted)
    nearest = [example.nearest_work_id for unit in audit.units for example in unit.examples]
    nearest += [image.nearest_work_id for image in images.items if image.nearest_work_id]
    return render(
        request,
        "audits/audit.html",
        audit=audit,
        verdict=verdict,
        featured=selection.featured(audit.model_dump()["units"], dict(audit.result)) if audit.result else [],
        images=images,
        wanted=wanted,
        openable=works.openable(registry, caller, nearest),
        marks=matches.marks_on(registry, caller, audit.id),
        submitter=accounts.names(registry, [audit.account_id])[audit.account_id],
    )


@router.get("/{audit_id}/progress")
def follow_audit(request: Request, registry: TheRegistry, caller: Anyone, audit_id: Id) -> Response:
    audit = service.read(registry, caller, audit_id)
    return render(request, "audits/_progress.html", audit=audit) if audit.state in UNFINISHED else reload()


@router.post("/{audit_id}/rerun")
def rerun_audit(
    request: Request, registry: TheRegistry, caller: Anyone, audit_id: Id, unit_id: Annotated[Id | None, Form()] = None
) -> Response:
    return go_to(request, f"/audits/{submission.rerun(registry, caller, audit_id, Scope(unit_id=unit_id)).id}")
