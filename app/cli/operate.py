"""Commands that run a registry on this machine."""

import os
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli.output import complain
from app.jobs.supervisor import PYTHON_MODULE

if TYPE_CHECKING:
    from app.registry import Registry
    from app.settings import Settings


def settings_or_exit() -> Settings:
    from app.settings import InvalidSettings, read_settings

    try:
        return read_settings()
    except InvalidSettings as error:
        complain(str(error))
        raise typer.Exit(2) from error


def open_registry(*, migrate: bool = True) -> Registry:
    from app.registry import Registry

    return Registry(settings_or_exit(), migrate=migrate)


def serve(
    port: Annotated[int, typer.Option(envvar="ZMARK_PORT", min=0, max=65535)] = 8000,
    host: Annotated[str, typer.Option(envvar="ZMARK_HOST", help="Put TLS in front of any other.")] = "127.0.0.1",
) -> None:
    """Serve the API and run its jobs. The API's own documentation is at /docs."""
    from app.logs import configure_logging

    registry = open_registry()
    configure_logging(registry.settings.log_format)

    from app.server import Server  # slow to import, so a refusal comes first

    Server(registry, host, port).run()


def worker(
    queue: Annotated[
        Literal["cpu", "gpu"], typer.Option(help="It also serves the other, while that has no worker.")
    ] = "cpu",
) -> None:
    """Run jobs as a Celery worker, for a registry that has ZMARK_BROKER_URL set."""
    settings_or_exit()
    os.execv(PYTHON_MODULE[0], [*PYTHON_MODULE, "workers.celery_app", queue])


def demo() -> None:
    """Paint sample pictures, register them with a throwaway registry, and verify mimics."""
    from app.demo.tour import run

    run()
