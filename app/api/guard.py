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
from app.errors import RequestTooLarge
from app.units.credentials import MAX_IDENTIFIER_BYTES
from models.intake.limits import MAX_IMAGE_BYTES, MEGABYTE

FIELDS_ONLY = MEGABYTE
ONE_IMAGE = MAX_IMAGE_BYTES + MAX_IDENTIFIER_BYTES + FIELDS_ONLY

# Each file of an upload stays in memory up to this size, and an upload can have a thousand.
MultiPartParser.spool_max_size = 128 * 1024

_bearer = HTTPBearer(auto_error=False, description="An API key, from `zmark accounts create`.")


def guarded_router(tag: str, body_limit: int | None = FIELDS_ONLY) -> APIRouter:
    """Routes that need a key. Their bodies are cut off at `body_limit`, and at the operator's limit for any request."""

    class GuardedRoute(APIRoute):
        def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
            handle = super().get_route_handler()

            async def guarded(request: Request) -> Response:
                registry, bearer = await registry_of(request), await _bearer(request)
                api_key = bearer.credentials if bearer else ""
                request.state.caller = await run_in_threadpool(authenticate, registry, api_key)
                most = registry.settings.max_request_bytes
                try:
                    return await handle(_limited(request, min(body_limit or most, most)))
                except HTTPException as error:  # FastAPI reports whatever interrupts a body as a parsing error
                    if isinstance(error.__cause__, RequestTooLarge):
                        raise error.__cause__ from None
                    raise

            return guarded

    return APIRouter(prefix="/v1", tags=[tag], route_class=GuardedRoute, dependencies=[Depends(_bearer)])


def _limited(request: Request, limit: int) -> Request:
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
    return Request(request.scope, receive)
