"""`zmark serve` and `zmark worker` as real processes, killed at awkward moments."""

import subprocess
from contextlib import ExitStack, contextmanager

import psutil
import pytest
import redis
from sqlalchemy import update

from app.demo.launch import ZMARK, environment, free_port, launched
from app.registry import Registry
from app.settings import Settings
from app.units.tables import UnitVersion
from tests.service.harness import PATIENCE_SECONDS, User, eventually, mimic, works, zmark

pytestmark = pytest.mark.usefixtures("method")  # so that the encoder's cache is built before any clock runs


@pytest.fixture
def settings(tmp_path):
    return {"ZMARK_DATA_DIR": str(tmp_path / "data"), "ZMARK_PROXIES": "0", "ZMARK_DEVICE": "cpu"}


@pytest.fixture
def registry(settings):
    return Registry(Settings(data_dir=settings["ZMARK_DATA_DIR"]))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def worker_of(server):
    [worker] = psutil.Process(server.process.pid).children()
    return worker


def wait_until_running(artist, unit, attempt):
    def running():
        job = artist.unit(unit)["job"]
        assert job["state"] in ("queued", "running"), "the job ended before it could be interrupted"
        return (job["state"], job["attempt"]) == ("running", attempt)

    eventually(running)


def test_a_job_outlives_its_worker_and_then_its_server_and_finishes_once(settings, registry, tmp_path):
    settings["ZMARK_JOB_LEASE_SECONDS"] = "86400"  # recovery must not rely on the lease
    with launched(settings, tmp_path / "log") as server:
        server.wait_until_ready()
        artist = User(registry, server.url, "artist")
        unit = artist.register()
        wait_until_running(artist, unit, attempt=1)
        worker_of(server).kill()
        wait_until_running(artist, unit, attempt=2)
        orphan = worker_of(server)
        server.process.kill()
        eventually(lambda: has_ended(orphan))

    with launched(settings, tmp_path / "log") as server:
        server.wait_until_ready()
        artist.base_url = server.url
        done = artist.settled(unit)
        assert (done["state"], done["served_version"], done["job"]["attempt"]) == ("active", 1, 3)
        assert artist.verify(mimic())["units_searched"] == 1
        worker = worker_of(server)
    assert has_ended(worker), "SIGTERM must end the server's children"

    with registry.db.write() as session:
        session.execute(update(UnitVersion).values(method_version="an older one"))
    with launched(settings, tmp_path / "log") as server:
        server.wait_until_ready()
        artist.base_url = server.url
        assert artist.settled(unit)["served_version"] == 2, "a start must recompute the units of an older method"


def test_a_server_that_cannot_load_its_encoder_stops_and_says_why(settings):
    done = zmark(
        "serve", "--port", 0, settings=settings | {"ZMARK_DEVICE": "abacus"}, status=1, timeout=PATIENCE_SECONDS
    )
    assert "could not be loaded" in done.stderr


@contextmanager
def child(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def test_celery_finishes_a_job_whose_message_and_worker_were_both_lost(settings, registry, tmp_path, redis_server):
    port = free_port()
    settings |= {"ZMARK_BROKER_URL": f"redis://127.0.0.1:{port}", "ZMARK_JOB_LEASE_SECONDS": "3"}
    with ExitStack() as stack:
        stack.enter_context(child(redis_server, "--bind", "127.0.0.1", "--port", str(port), "--save", "", cwd=tmp_path))
        server = stack.enter_context(launched(settings, tmp_path / "log"))
        server.wait_until_ready()
        artist = User(registry, server.url, "artist")
        unit = artist.register(works(count=2))

        broker = stack.enter_context(redis.Redis("127.0.0.1", port))
        eventually(lambda: broker.llen("cpu"))
        broker.flushall()
        assert artist.unit(unit)["state"] == "queued", "with a broker, the server runs no jobs itself"

        with child(*ZMARK, "worker", env=environment(settings)):
            wait_until_running(artist, unit, attempt=1)
        with child(*ZMARK, "worker", env=environment(settings)):
            done = artist.settled(unit)
        assert (done["state"], done["served_version"]) == ("active", 1)
        assert done["job"]["attempt"] >= 2
