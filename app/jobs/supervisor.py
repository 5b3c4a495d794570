"""The embedded worker: a child process that lives exactly as long as the server."""

import logging
import subprocess
import sys

log = logging.getLogger(__name__)

# -P keeps a stray `app.py` or `models/` in the working folder from shadowing the installed packages.
PYTHON_MODULE = [sys.executable, "-P", "-m"]
_PATIENCE_SECONDS = 10


class EmbeddedWorker:
    """The worker leaves when its stdin closes, which the system does for us even if the server is killed."""

    def __init__(self) -> None:
        self._process = self._start()

    @staticmethod
    def _start() -> subprocess.Popen[bytes]:
        return subprocess.Popen([*PYTHON_MODULE, "workers"], stdin=subprocess.PIPE)

    def revive(self) -> None:
        if self._process.poll() is not None:
            log.warning("The worker ended with status %s. Starting another.", self._process.returncode)
            self.stop()
            self._process = self._start()

    def stop(self) -> None:
        try:
            self._process.communicate(timeout=_PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
