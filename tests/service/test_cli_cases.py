"""The commands for audits, matches and disputes, run as a user runs them."""

import json

import pytest
from typer.testing import CliRunner

from app.background import every
from app.cli.main import cli
from tests.service.harness import mimic, ok, picture, works

pytestmark = pytest.mark.only_on("sqlite")


def run(site, user, *arguments, status=0):
    """In this process, which has already paid for the imports."""
    settings = {"ZMARK_URL": site.url, "ZMARK_API_KEY": user.key.api_key, "ZMARK_DEVICE": "cpu"}
    with every(0.05, site.run_jobs):
        done = CliRunner().invoke(cli, [str(argument) for argument in arguments], env=settings, catch_exceptions=False)
    assert done.exit_code == status, done.output
    return json.loads(done.stdout) if "--json" in arguments else " ".join(done.output.split())


def test_a_folder_is_audited_or_screened(gallery, tmp_path):
    folder = tmp_path / "outputs [bold]"
    folder.mkdir()
    for name, data in [*(picture("engraving", seed) for seed in range(100, 106)), ("notes.txt", b"x")]:
        (folder / name).write_bytes(data)

    printed = run(gallery, gallery.regulator, "audit", folder)
    for expected in ("Left out: notes.txt", "consistent with the style of “Etchings”", "strongest: engraving"):
        assert expected in printed
    table = tmp_path / "table.csv"
    assert "up to 1 expected by chance" in run(
        gallery, gallery.regulator, "audit", folder, "--screening", "--csv", table
    )
    assert len(table.read_text("utf-8-sig").splitlines()) == 8

    newest = run(gallery, gallery.regulator, "audits", "list", "--json")[0]
    again = run(gallery, gallery.regulator, "audits", "rerun", newest["id"], "--unit", gallery.windows["id"], "--json")
    assert (again["title"], again["kind"], again["result"]["units_searched"]) == ("outputs [bold]", "screening", 1)
    run(gallery, gallery.regulator, "audit", status=2)
    run(gallery, gallery.regulator, "audit", folder, "--trigger", "sks", status=2)


def test_a_narrow_table_cuts_no_figure_and_quotes_no_rate_after_a_wider_search(site, tmp_path):
    unit, (name, data) = site.computed(works(count=1)), works()[0]
    (image := tmp_path / name).write_bytes(data)
    assert "1,500" in run(site, site.regulator, "verify", image)
    for command in ("verify", "audit"):
        printed = run(site, site.regulator, command, image, "--unit", unit["id"])
        assert "fresh" in printed.partition("chance")[2]
        assert "1 in" not in printed

    first = ok(site.artist.get("/v1/matches"))["items"][-1]
    assert {first["id"], first["created_at"][:10], "verification", "1,500"} <= set(
        run(site, site.artist, "matches").split()
    )


def test_a_model_is_sampled_here_and_its_images_are_kept_and_audited(gallery, tmp_path):
    from tests.diffusion.tiny import save_tiny_lora, save_tiny_pipeline

    model, lora = save_tiny_pipeline(tmp_path / "tiny"), save_tiny_lora(tmp_path / "style.safetensors")
    config = model / "unet/config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"sample_size": 16}))  # the least that is read: 64 px
    command = ["audit", "--model", model, "--trigger", "sks", "--count", 2, "--steps", 2, "--save", tmp_path / "drawn"]

    assert "safetensors" in run(gallery, gallery.artist, *command, "--lora", config, status=2)
    audit = run(gallery, gallery.artist, *command, "--lora", lora, "--json")
    assert (audit["state"], audit["files"], audit["result"]["counts"]["refused"]) == ("done", 2, 0)
    assert "from tiny, LoRA style.safetensors" in audit["source"]
    assert str(tmp_path) not in json.dumps(audit)
    assert len(list((tmp_path / "drawn").glob("*.png"))) == 2
    run(gallery, gallery.artist, *command, status=2)  # the folder is no longer empty


def test_a_conflict_is_argued_and_ruled_on_and_a_match_is_marked(site):
    site.computed(works(count=2))
    later = site.computed([works()[0], mimic("neon")], site.rival)
    run(site, site.rival, "declare", later["id"], "--on", "2018-01-02", "--where", "Quay", "--work", works()[0][0])
    [dispute] = run(site, site.rival, "disputes", "list", "--json")
    assert "Etchings" in run(site, site.rival, "disputes", "list")
    run(site, site.rival, "disputes", "state", dispute["id"], "I drew it")
    printed = run(site, site.admin, "disputes", "rule", dispute["id"], "reverse", "--reason", "Earlier print")
    for expected in ("The respondent states: I drew it", "2018-01-02", "ruled for the respondent", "Earlier print"):
        assert expected in printed
    filed = run(site, site.artist, "disputes", "file", later["id"], "The other too", "--json")
    assert "lapsed" in run(site, site.artist, "disputes", "drop", filed["id"])

    result = site.regulator.verify(works()[0])
    assert run(site, site.regulator, "rerun", result["id"], "--json")["rerun_of"] == result["id"]
    match = run(site, site.rival, "matches", "--json")[-1]
    run(site, site.rival, "mark", match["id"], "own")
    assert ok(site.regulator.get(f"/v1/verifications/{result['id']}/marks"))[0]["mark"] == "own"
    assert "own" in run(site, site.rival, "matches")


def test_what_cannot_be_undone_is_asked_first(site):
    unit = site.computed(works(count=1))["id"]

    def standing():
        return ok(site.artist.get(f"/v1/units/{unit}"))["state"], len(ok(site.admin.get("/v1/log/keys"))["keys"])

    commands = [(site.artist, "withdraw", unit), (site.admin, "log", "replace-key")]
    for command in commands:
        assert "cannot be undone" in run(site, *command, status=1)
    assert standing() == ("active", 1)
    for command in commands:
        run(site, *command, "--yes")
    assert standing() == ("withdrawn", 2)
