"""Commands that run a registry on this machine."""

import os
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.output import complain
from app.jobs.supervisor import PYTHON_MODULE
from app.logs import configure_logging

if TYPE_CHECKING:
    from app.registry import Registry


def open_registry() -> "Registry":
    from pydantic import ValidationError

    from app.registry import Registry
    from app.settings import Settings

    try:
        settings = Settings()
    except ValidationError as error:
        for fault in error.errors():
            complain(f"ZMARK_{str(fault['loc'][0]).upper()}: {fault['msg']}")
        raise typer.Exit(2) from error
    return Registry(settings)


def serve(
    port: Annotated[int, typer.Option(envvar="ZMARK_PORT", min=0, max=65535)] = 8000,
    host: Annotated[str, typer.Option(envvar="ZMARK_HOST", help="Put TLS in front of any other.")] = "127.0.0.1",
) -> None:
    """Serve the API and run its jobs. The API's own documentation is at /docs."""
    from app.server import Server

    configure_logging()
    Server(open_registry(), host, port).run()


def worker() -> None:
    """Run jobs as a Celery worker, for a registry that has ZMARK_BROKER_URL set."""
    os.execv(PYTHON_MODULE[0], [*PYTHON_MODULE, "workers.celery_app"])


def demo() -> None:
    """Paint sample pictures, register them with a throwaway registry, and verify mimics."""
    from app.demo.tour import run

    run()
