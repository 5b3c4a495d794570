"""Start `zmark serve` as a child process, on a free port."""

import os
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

from app.errors import NotReady
from app.jobs.supervisor import PYTHON_MODULE

ZMARK = [*PYTHON_MODULE, "app.cli"]


@dataclass(frozen=True)
class Launched:
    url: str
    process: subprocess.Popen[bytes]
    log: Path

    def wait_until_ready(self) -> None:
        with httpx.Client(base_url=self.url, trust_env=False) as http:
            while self.process.poll() is None:
                with suppress(httpx.TransportError):
                    if http.get("/readyz").is_success:
                        return
                time.sleep(0.2)
        last_words = self.log.read_text(errors="replace").strip().rpartition("\n\n")[2][-1500:]
        raise NotReady(f"The registry stopped as it started: {last_words}")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def environment(settings: Mapping[str, str]) -> dict[str, str]:
    """This process's environment, with `settings` in place of any that belong to a real registry."""
    return {name: value for name, value in os.environ.items() if not name.startswith("ZMARK_")} | dict(settings)


@contextmanager
def launched(settings: Mapping[str, str], log: Path) -> Iterator[Launched]:
    port = free_port()
    with log.open("ab") as sink:
        command = [*ZMARK, "serve", "--port", str(port)]
        process = subprocess.Popen(command, env=environment(settings), stdout=sink, stderr=sink)
    try:
        yield Launched(f"http://127.0.0.1:{port}", process, log)
    finally:
        process.terminate()
        process.wait()
