"""Throwaway PostgreSQL and Redis servers on loopback, for the fault run and the tests."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import psycopg
import redis

PATIENCE_SECONDS = 600  # only a hang should reach it


class NotInstalled(Exception):
    pass


def wait_for[Result](
    poll: Callable[[], Result | None], what: str, pause: float = 0.1, seconds: float = PATIENCE_SECONDS
) -> Result:
    deadline = time.monotonic() + seconds
    while not (result := poll()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(pause)
    return result


def free_port() -> int:
    """From below the range that the system lends to clients, one of which could take it during a restart."""
    while True:
        try:
            with socket.create_server(("127.0.0.1", port := 20_000 + secrets.randbelow(10_000))):
                return port
        except OSError:
            continue


class _Server(ABC):
    """It keeps its port and its folder across `crash` and `start`."""

    _CRASH: signal.Signals

    def __init__(self) -> None:
        self.port, self.password = free_port(), secrets.token_hex(16)
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        self._folder = Path(tempfile.mkdtemp(prefix="zmark-server-"))
        try:
            self._set_up()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.crash()
        shutil.rmtree(self._folder)

    def start(self) -> None:
        with (self._folder / "log").open("ab") as log:
            self._process = process = self._launch(stdout=log, stderr=log, cwd=self._folder)
        wait_for(lambda: process.poll() is not None or self._answers(), type(self).__name__)
        if process.returncode is not None:
            raise RuntimeError((self._folder / "log").read_text())

    def crash(self) -> None:
        if self._process:
            self._process.send_signal(self._CRASH)
            self._process.wait()

    @abstractmethod
    def _set_up(self) -> None: ...

    @abstractmethod
    def _launch(self, **options: Any) -> subprocess.Popen[bytes]: ...

    @abstractmethod
    def _answers(self) -> bool: ...


class Redis(_Server):
    """It saves nothing, so it restarts empty."""

    _CRASH = signal.SIGKILL

    @property
    def url(self) -> str:
        return f"redis://:{self.password}@127.0.0.1:{self.port}"

    def _set_up(self) -> None:
        if not shutil.which("redis-server"):
            raise NotInstalled("redis-server is not on PATH")

    def _launch(self, **options: Any) -> subprocess.Popen[bytes]:
        listen = ["--bind", "127.0.0.1", "--port", str(self.port), "--requirepass", self.password]
        return subprocess.Popen(["redis-server", *listen, "--save", ""], **options)

    def _answers(self) -> bool:
        try:
            with redis.Redis.from_url(self.url) as client:
                return bool(client.ping())
        except redis.ConnectionError:
            return False


class PostgreSQL(_Server):
    _CRASH = signal.SIGQUIT  # no checkpoint, so the next start recovers from the write-ahead log

    def __init__(self, *, fsync: bool = True) -> None:
        super().__init__()
        self._fsync = fsync
        self._user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root

    @property
    def url(self) -> str:
        return f"postgresql://zmark:{self.password}@127.0.0.1:{self.port}/postgres"

    def new_database(self) -> str:
        """The URL of an empty schema, which serves as a database and is far quicker to make."""
        name = f"zmark_{secrets.token_hex(4)}"
        self._execute(f"CREATE SCHEMA {name}")
        return f"{self.url}?options=-csearch_path%3D{name}"

    def drop_database(self, url: str) -> None:
        self._execute(f"DROP SCHEMA {url.rpartition('%3D')[2]} CASCADE")

    def _execute(self, statement: str) -> None:
        with psycopg.connect(self.url) as connection:
            connection.execute(statement)

    def _set_up(self) -> None:
        debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
        if not (initdb := shutil.which("initdb", path=os.pathsep.join([os.environ["PATH"], *debian]))):
            raise NotInstalled("PostgreSQL's initdb is not on PATH")
        self._programs = Path(initdb).resolve().parent
        (self._folder / "password").write_text(self.password)
        if self._user:
            for path in (self._folder, self._folder / "password"):
                shutil.chown(path, self._user)
        account = ["--username=zmark", "--pwfile=password", "--auth=scram-sha-256"]
        command = [initdb, "data", *account, "--encoding=UTF8", "--no-locale", "--no-sync"]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL)

    def _launch(self, **options: Any) -> subprocess.Popen[bytes]:
        listen = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        command = [str(self._programs / "postgres"), "-D", "data", *listen, f"--fsync={self._fsync}"]
        return subprocess.Popen(command, user=self._user, **options)

    def _answers(self) -> bool:
        try:
            psycopg.connect(self.url).close()
        except psycopg.OperationalError:
            return False
        return True
