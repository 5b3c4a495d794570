"""A unit from registration to a verification, with each stage switched on."""

import shutil
from contextlib import ExitStack

import pytest
from pydantic import ValidationError
from typer.testing import CliRunner

from app.cli.main import cli
from app.settings import Settings
from app.verifications.catalogue import Catalogue
from models.diffusion import surrogate
from models.fitted import STYLE_ENCODER_FILE, version_of
from models.proxies import Editor
from models.types import Kind
from tests.diffusion.dyes import dyed
from tests.method.studio import KEY, WATERMARK, picture
from tests.service.conftest import Site
from tests.service.harness import encoded, mimic, ok, works


@pytest.fixture
def new_site(tmp_path, method):
    with ExitStack() as stack:
        yield lambda **settings: Site(tmp_path / "data", method, stack, **{"device": "cpu"} | settings)


@pytest.fixture
def mimicking(tiny_model):
    model = {"surrogate_model": str(tiny_model), "surrogate_steps": 2}
    return {"surrogate": True, "surrogate_on_cpu": True, "proxies": 2} | model


def zmark(*arguments):
    result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def dyed_file(artist, work):
    return f"{work}.png", encoded(dyed(artist, work), "PNG")


def test_a_registry_runs_on_the_pretrained_encoder(trained, corpus, cache, new_site, method, tmp_path, monkeypatch):
    monkeypatch.setattr("models.diffusion.fitting.user_cache_path", lambda _name: cache)
    fitted = tmp_path / "fitted"
    zmark("fit", corpus, fitted, "--style-encoder", trained[0].encoder_file, "--device", "cpu")
    site = new_site(fitted_dir=fitted, proxies=1)
    del site.worker.method  # so that it loads what the settings name
    loaded = site.worker.method
    site.app.state.catalogue = Catalogue(site.registry, loaded)
    assert loaded.version == version_of(fitted) != method.version

    units = {artist: site.computed([dyed_file(artist, 5), dyed_file(artist, 6)]) for artist in (101, 103)}
    # So brief a training varies with the processor's rounding, and in so small a cohort two matches hold a unit.
    for held in ok(site.admin.get("/v1/units", params={"state": "held"}))["items"]:
        ok(site.admin.post(f"/v1/units/{held['id']}/ruling", json={"decision": "release"}))
    for artist, unit in units.items():
        best = site.regulator.verify(dyed_file(artist, 7))["candidates"][0]
        assert (best["unit_id"], best["basis"]) == (unit["id"], "style")

    points, usual = (each.examine(picture("engraving", 0)).points for each in (loaded, method))
    assert points[Kind.SUBJECT].vectors == pytest.approx(usual[Kind.SUBJECT].vectors, abs=1e-3)
    assert [group.partition(".")[0] for group in loaded.spaces[Kind.STYLE].projection.standard.groups] == ["style_code"]

    retrained = shutil.copytree(fitted, tmp_path / "retrained")
    (retrained / STYLE_ENCODER_FILE).write_bytes(b"other weights")
    assert version_of(retrained) != loaded.version


def test_a_generator_gets_the_works_at_its_own_size(method):
    class Watched(Editor):
        def __call__(self, works, *rest):
            sizes.extend(work.size for work in works)
            return super().__call__(works, *rest)

    sizes, work = [], ("work", picture("engraving", 0))
    method.compute_unit([work], 1, Kind.STYLE, KEY, WATERMARK, 1, generator=Watched(["reframe"], side=512))
    assert sizes == [(512, 512)]


def test_the_fitted_folder_must_hold_a_method(tmp_path):
    with pytest.raises(ValidationError, match="zmark fit"):
        Settings(fitted_dir=tmp_path)


def test_the_surrogate_mimics_only_owners_who_agree_and_loads_once(new_site, mimicking, tmp_path, monkeypatch):
    loads, load = [], surrogate.load_pipeline
    monkeypatch.setattr(surrogate, "load_pipeline", lambda *named: loads.append(named) or load(*named))
    site = new_site(**mimicking)
    silent = site.computed(works("stained glass", 1), site.rival)
    assert (silent["allow_surrogate"], silent["proxy_generator"], loads) == (False, "reframe", [])

    unit = site.computed(works("engraving", 3), allow_surrogate=True)
    assert (unit["state"], unit["allow_surrogate"], unit["proxy_generator"]) == ("active", True, "lora:tiny")
    best = site.regulator.verify(mimic("engraving"))["candidates"][0]
    assert (best["unit_id"], best["matched"], best["bit_accuracy"]) == (unit["id"], True, 1)

    dyed(0, 0).save(work := tmp_path / "work.png")
    zmark("register", work, "--allow-surrogate", "--no-wait", "--url", site.url, "--key", site.artist.key.api_key)
    site.run_jobs()
    generators = [each["proxy_generator"] for each in site.artist.get("/v1/units").json()["items"]]
    assert (generators, len(loads)) == (["lora:tiny"] * 2, 1)


@pytest.mark.parametrize("switch", ["surrogate", "surrogate_on_cpu"])
def test_consent_alone_starts_no_surrogate(new_site, mimicking, switch):
    site = new_site(**mimicking | {switch: False, "proxies": 1})
    assert site.computed(works(count=1), allow_surrogate=True)["proxy_generator"] == "reframe"


def test_missing_weights_fail_the_job_and_say_so(new_site, mimicking, tmp_path, caplog):
    (empty := tmp_path / "empty").mkdir()
    site = new_site(**mimicking | {"surrogate_model": str(empty), "job_attempts": 1})
    unit = site.computed(works(count=1), allow_surrogate=True)
    assert unit["state"] == "failed" and "ZMARK_SURROGATE_MODEL" in unit["detail"]
    assert str(empty) in caplog.text and str(empty) not in unit["detail"]
