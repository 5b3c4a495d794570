"""One image against the units. On the pages, a verification is a case."""

from typing import Annotated

from fastapi import File, Query, Request, Response

from app.accounts import service as accounts
from app.api.dependencies import Anyone, Artist, TheCatalogue, TheRegistry
from app.api.forms import ClaimForm, VerificationForm, as_upload
from app.api.guard import ONE_IMAGE
from app.evidence import selection
from app.matches import service as matches
from app.schemas import Id
from app.units import service as units
from app.units import works
from app.verifications import service
from app.verifications.schemas import Search, VerificationFilter
from app.verifications.wording import outcome
from app.web.rendering import render
from app.web.routing import go_to, page_router

_OTHER_WORKS = 6

router = page_router(body_limit=ONE_IMAGE)


@router.get("/verify")
def show_verification(request: Request, registry: TheRegistry, caller: Anyone, unit_id: Id | None = None) -> Response:
    return render(request, "cases/new.html", unit=units.read(registry, caller, unit_id) if unit_id else None)


@router.post("/cases")
def verify_image(
    request: Request,
    registry: TheRegistry,
    caller: Anyone,
    catalogue: TheCatalogue,
    form: Annotated[VerificationForm, File()],
) -> Response:
    return go_to(request, f"/cases/{service.verify(registry, catalogue, caller, as_upload(form.image), form).id}")


@router.get("/cases")
def list_verifications(
    request: Request, registry: TheRegistry, caller: Anyone, wanted: Annotated[VerificationFilter, Query()]
) -> Response:
    cases = service.list_visible(registry, caller, wanted)
    submitters = accounts.names(registry, (case.account_id for case in cases.items))
    return render(request, "cases/list.html", cases=cases, submitters=submitters, wanted=wanted)


@router.get("/cases/{verification_id}")
def read_verification(request: Request, registry: TheRegistry, caller: Anyone, verification_id: Id) -> Response:
    case = service.read(registry, caller, verification_id)
    openable = works.openable(registry, caller, (candidate.nearest_work_id for candidate in case.candidates))
    others = [  # one work cannot show a manner
        work
        for best in case.candidates[:1]
        if best.matched and not best.copy_of and best.nearest_work_id in openable
        for work in works.list_of(registry, caller, best.unit_id)
        if work.id != best.nearest_work_id
    ]
    verdict = outcome(case.verdict, case.units_not_searched)
    return render(
        request,
        "cases/case.html",
        case=case,
        verdict=verdict,
        featured=selection.featured([candidate.model_dump() for candidate in case.candidates], dict(case)),
        openable=openable,
        others=others[:_OTHER_WORKS],
        marks=matches.marks_on(registry, caller, case.id),
        submitter=accounts.names(registry, [case.account_id])[case.account_id],
    )


@router.post("/cases/{verification_id}/rerun")
def rerun_verification(
    request: Request, registry: TheRegistry, caller: Anyone, catalogue: TheCatalogue, verification_id: Id
) -> Response:
    return go_to(request, f"/cases/{service.rerun(registry, catalogue, caller, verification_id, Search()).id}")


@router.get("/units/{unit_id}/claim")
def show_claim(request: Request, registry: TheRegistry, owner: Artist, unit_id: Id) -> Response:
    return render(request, "cases/claim.html", unit=units.read(registry, owner, unit_id))


@router.post("/units/{unit_id}/claim")
def claim_image(
    request: Request,
    registry: TheRegistry,
    owner: Artist,
    catalogue: TheCatalogue,
    unit_id: Id,
    form: Annotated[ClaimForm, File()],
) -> Response:
    claim = service.claim(registry, catalogue, owner, unit_id, as_upload(form.image), form.z())
    return render(request, "cases/_claimed.html", claim=claim)
