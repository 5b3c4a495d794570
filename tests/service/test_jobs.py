"""Leases, retries and cancellation."""

import dataclasses
import inspect

import pytest
from sqlalchemy import update

from app.db import now
from app.jobs import leases
from app.jobs.tables import Job
from models.method import Method
from tests.service.harness import eventually, ok, works
from workers.context import GpuLost
from workers.run import run_job


def make_due(site):
    """As if every lease and every pause had run out."""
    with site.registry.db.write() as session:
        session.execute(update(Job).values(due_at=now()))


@pytest.fixture
def unit(site):
    return site.artist.register(works(count=1))


@pytest.fixture
def during_computation(monkeypatch):
    """Run an action, which is given the job's `progress`, just before the method computes a unit."""
    compute = Method.compute_unit

    def install(action):
        def interrupted(*arguments, **named):
            action(inspect.signature(compute).bind(*arguments, **named).arguments["progress"])
            return compute(*arguments, **named)

        monkeypatch.setattr(Method, "compute_unit", interrupted)

    return install


def test_a_job_delivered_twice_runs_once(site, unit):
    for _ in range(2):
        run_job(site.worker, unit["job"]["id"])
    done = site.artist.unit(unit)
    assert (done["served_version"], done["job"]["attempt"], done["job"]["progress"]) == (1, 1, 1)


def test_a_job_changes_hands_only_when_its_lease_runs_out(site, unit):
    job_id = unit["job"]["id"]
    first = leases.claim(site.registry, job_id, "first")
    assert leases.claim(site.registry, job_id, "second") is None
    make_due(site)
    assert leases.claim(site.registry, job_id, "second").attempt == 2
    with pytest.raises(leases.LeaseLost):
        leases.renew(site.registry, first, 0.5, "late")


def test_a_worker_that_lost_its_lease_stores_nothing(site, unit, during_computation):
    def taken_over(_):
        leases.requeue(site.registry, site.worker.name)
        leases.claim(site.registry, unit["job"]["id"], "another")

    during_computation(taken_over)
    run_job(site.worker, unit["job"]["id"])
    after = site.artist.unit(unit)
    assert (after["state"], after["served_version"], after["distinctiveness"]) == ("running", None, None)


def test_progress_shows_in_the_api_and_a_cancellation_stops_the_work(site, unit, during_computation):
    path, seen = f"/v1/jobs/{unit['job']['id']}", []

    def cancelled_halfway(progress):
        progress(0.5, "Halfway")
        eventually(lambda: ok(site.artist.get(path))["stage"] == "Halfway")
        seen.append(site.artist.unit(unit))
        ok(site.artist.post(f"{path}/cancel"))
        try:
            eventually(lambda: progress(0.6, "Still going"))
        except leases.LeaseLost as stop:
            seen.append(stop)
            raise

    during_computation(cancelled_halfway)
    site.run_jobs()
    running, _stop = seen
    assert (running["state"], running["job"]["progress"]) == ("running", 0.5)
    assert (ok(site.artist.get(path))["state"], site.artist.unit(unit)["state"]) == ("cancelled", "failed")


def test_a_failing_job_is_tried_three_times_and_its_unit_can_be_retried(site, unit):
    [work] = ok(site.artist.get(f"/v1/units/{unit['id']}/works"))
    next(site.registry.settings.data_dir.rglob(work["sha256"])).unlink()
    states = []
    for _ in range(3):
        make_due(site)
        run_job(site.worker, unit["job"]["id"])
        states.append(site.artist.unit(unit)["state"])
    assert states == ["queued", "queued", "failed"]
    [failed] = ok(site.artist.get("/v1/units", params={"state": "failed"}))["items"]
    assert "FileNotFoundError" in failed["detail"]
    assert work["sha256"] not in failed["detail"]

    site.registry.files.put(works(count=1)[0][1])
    ok(site.artist.post(f"/v1/units/{unit['id']}/retry"))
    site.run_jobs()
    assert site.artist.unit(unit)["state"] == "active"


def test_a_job_that_keeps_killing_its_worker_ends_failed_but_orderly_restarts_are_free(site, unit):
    for orderly in (True, True, False, False, False):
        assert leases.claim(site.registry, unit["job"]["id"], "doomed")
        if orderly:
            leases.refund(site.registry, "doomed")
        leases.requeue(site.registry, "doomed")
    site.run_jobs()
    failed = site.artist.unit(unit)
    assert (failed["state"], "worker died" in failed["detail"]) == ("failed", True)


def test_withdrawing_a_queued_unit_cancels_its_job(site, unit):
    ok(site.artist.delete(f"/v1/units/{unit['id']}"))
    site.run_jobs()
    after = site.artist.unit(unit)
    assert (after["state"], after["job"]["state"], after["served_version"]) == ("withdrawn", "cancelled", None)


def test_a_worker_that_is_told_to_stop_puts_its_job_back_at_no_cost(new_site, during_computation):
    site = new_site(job_attempts=1)
    unit = site.artist.register(works(count=1))
    during_computation(lambda _: setattr(site.worker, "leaving", True))
    run_job(site.worker, unit["job"]["id"])
    assert site.artist.unit(unit)["state"] == "queued"
    assert leases.claim(site.registry, unit["job"]["id"], "the next").attempt == 2


@pytest.mark.only_on("sqlite")
def test_a_worker_whose_gpu_stays_broken_stops_instead_of_failing_its_whole_queue(site, unit, monkeypatch):
    class Flaky:
        on_gpu = True

        def __call__(self, views):
            if faults.pop(0):
                raise RuntimeError("CUDA error: unspecified launch failure")

    flaky = dataclasses.replace(site.worker.method, encoder=Flaky())
    monkeypatch.setattr(Method, "load", lambda *_, **__: flaky)
    del site.worker.method
    faults = [True, False, True, True]  # a job and then the worker's check, twice
    run_job(site.worker, unit["job"]["id"])
    make_due(site)
    with pytest.raises(GpuLost):
        run_job(site.worker, unit["job"]["id"])
    assert site.artist.unit(unit)["state"] == "queued"
