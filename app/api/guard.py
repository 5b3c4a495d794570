"""What happens before a request's body is read. FastAPI's own dependencies run only after it has all arrived."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartParser
from starlette.types import Message

from app.accounts.service import authenticate
from app.api.dependencies import registry_of
from app.erasure.files import is_doomed
from app.errors import ErasedMeanwhile, RequestTooLarge, StorageFull
from app.storage import is_full_disk
from app.units.credentials import MAX_IDENTIFIER_BYTES
from models.intake.limits import MAX_IMAGE_BYTES, MEGABYTE

FIELDS_ONLY = MEGABYTE
ONE_IMAGE = MAX_IMAGE_BYTES + MAX_IDENTIFIER_BYTES + FIELDS_ONLY
_MAX_FILES = 1000

Handler = Callable[[Request], Coroutine[Any, Any, Response]]

# Each file of an upload stays in memory up to this size, and an upload can have thousands.
MultiPartParser.spool_max_size = 16 * 1024

_bearer = HTTPBearer(auto_error=False, description="An API key, from `zmark accounts create`.")


def guarded_router(tag: str, body_limit: int | None = FIELDS_ONLY, max_files: int = _MAX_FILES) -> APIRouter:
    """Routes that need a key. Their bodies are cut off at `body_limit`, and at the operator's limit for any request."""

    class GuardedRoute(APIRoute):
        def get_route_handler(self) -> Handler:
            handle = super().get_route_handler()

            async def guarded(request: Request) -> Response:
                registry, bearer = await registry_of(request), await _bearer(request)
                api_key = bearer.credentials if bearer else ""
                request.state.caller = await run_in_threadpool(authenticate, registry, api_key)
                return await within_limit(handle, request, body_limit, max_files)

            return guarded

    return APIRouter(prefix="/v1", tags=[tag], route_class=GuardedRoute, dependencies=[Depends(_bearer)])


async def within_limit(handle: Handler, request: Request, limit: int | None, max_files: int = _MAX_FILES) -> Response:
    """Handle `request`, with its body cut off at `limit` and at the operator's limit."""
    registry = await registry_of(request)
    most = registry.settings.max_request_bytes
    try:
        return await handle(_limited(request, min(limit or most, most), max_files))
    except FileNotFoundError as error:  # a stored file that is lost for any other reason stays a fault
        if await run_in_threadpool(is_doomed, registry, str(error.filename)):
            raise ErasedMeanwhile from error
        raise
    except HTTPException as error:  # FastAPI reports whatever interrupts a body as a parsing error
        if isinstance(error.__cause__, RequestTooLarge):
            raise error.__cause__ from None
        if is_full_disk(error.__cause__):
            raise StorageFull from error.__cause__
        raise


class _Request(Request):
    max_files = _MAX_FILES

    def form(self, **limits: Any) -> Any:
        return super().form(**limits | {"max_files": self.max_files})


def _limited(request: Request, limit: int, max_files: int) -> Request:
    received = 0

    def check(length: int) -> None:
        if length > limit:
            raise RequestTooLarge(f"This request is over {limit / MEGABYTE:,.0f} MB. Send fewer or smaller files.")

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        check(received)
        return message

    check(int(request.headers.get("content-length", 0)))
    limited = _Request(request.scope, receive)
    limited.max_files = max_files
    return limited
