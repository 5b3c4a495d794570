"""The one place where errors become HTTP: RFC 9457 `application/problem+json`."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from pydantic import ConfigDict, Field
from starlette.exceptions import HTTPException

from app import errors
from app.schemas import Schema
from models.intake import Refusal, TooLarge

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"

_STATUS: dict[type[errors.ZmarkError], int] = {
    errors.Unauthenticated: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.OutsideLog: 404,
    errors.WrongState: 409,
    errors.ErasedMeanwhile: 409,
    errors.LogMismatch: 409,
    errors.IdempotencyKeyReused: 409,
    errors.UsernameTaken: 409,
    errors.SpentLink: 410,
    errors.RequestTooLarge: 413,
    errors.TooManyWorks: 413,
    errors.TooManyImages: 413,
    errors.InvalidDeclaration: 422,
    errors.InvalidIdentifier: 422,
    errors.NoUsableImages: 422,
    errors.NoUsableWorks: 422,
    errors.WeakPassword: 422,
    errors.WrongPassword: 422,
    errors.QuotaExceeded: 429,
    errors.NotReady: 503,
    errors.Busy: 503,
    errors.Unavailable: 503,
    errors.StorageFull: 507,
}


class Problem(Schema):
    model_config = ConfigDict(extra="allow")

    type: str = "about:blank"
    title: str = Field(examples=["Unprocessable Content"])
    status: int = Field(examples=[422])
    code: str = Field(examples=["too_small"])
    """Stable, for programs."""
    detail: str = Field(examples=["icon.png is only 32 by 32 pixels. Send a version with at least 64 on each side."])


DOCUMENTED: dict[int | str, dict[str, Any]] = {
    "default": {"description": "A problem", "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}
}


def _problem(status: int, code: str, detail: str, headers: Mapping[str, str] | None = None, **more: Any) -> Response:
    problem = Problem(title=HTTPStatus(status).phrase, status=status, code=code, detail=detail, **more)
    return Response(problem.model_dump_json(), status, headers, MEDIA_TYPE)


def install(app: FastAPI) -> None:
    @app.exception_handler(errors.ZmarkError)
    async def refused(_: Request, error: errors.ZmarkError) -> Response:
        headers = {}
        if isinstance(error, errors.Outage):
            log.error(error.explained())
        if isinstance(error, errors.Unauthenticated):
            headers["WWW-Authenticate"] = "Bearer"
        if isinstance(error, errors.Unauthenticated | errors.RequestTooLarge):
            headers["Connection"] = "close"  # or the server would drain the rest of the body
        if wait := error.extensions.get("retry_after"):
            headers["Retry-After"] = str(wait)
        return _problem(_STATUS[type(error)], error.code, str(error), headers, **error.extensions)

    @app.exception_handler(Refusal)
    async def unreadable(_: Request, refusal: Refusal) -> Response:
        return _problem(413 if isinstance(refusal, TooLarge) else 422, refusal.code, str(refusal))

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        # The values are not echoed: one of them may be z.
        faults = [f"{'.'.join(map(str, fault['loc'][1:] or fault['loc']))}: {fault['msg']}" for fault in error.errors()]
        return _problem(422, "invalid_request", "; ".join(faults))

    @app.exception_handler(HTTPException)
    async def unroutable(_: Request, error: HTTPException) -> Response:
        return _problem(error.status_code, HTTPStatus(error.status_code).name.lower(), error.detail, error.headers)

    @app.exception_handler(Exception)
    async def crashed(_: Request, error: Exception) -> Response:
        return _problem(500, "internal_error", "The registry failed. Its log says why: tell its operator.")
