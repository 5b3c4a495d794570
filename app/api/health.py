from fastapi import APIRouter

from app.api.dependencies import TheCatalogue
from app.schemas import Schema

router = APIRouter(tags=["health"])


class Health(Schema):
    status: str = "ok"


class Readiness(Health):
    method_version: str


@router.get("/healthz")
async def check_health() -> Health:
    """The process is alive."""
    return Health()


@router.get("/readyz")
def check_readiness(catalogue: TheCatalogue) -> Readiness:
    """A verification can be answered now. 503 until then."""
    catalogue.current()
    return Readiness(method_version=catalogue.method.version)
