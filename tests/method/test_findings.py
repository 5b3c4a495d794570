"""From painted works to findings, through the real encoder and the shipped fit."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest
from PIL import Image, ImageOps

from app.demo.painter import MANNERS, paint
from benchmarks.accuracy.edits import as_png
from benchmarks.accuracy.graphics import graphic
from models.artefact import Artefact
from models.distinctiveness import assess
from models.domain import train_domain
from models.encoder.runtime import TorchEncoder
from models.fitted import SHIPPED, SURVEY_FILE
from models.intake.framing import views
from models.method import Method
from models.projection import widen
from models.proxies import RECIPES, make_proxy
from models.types import Basis, Kind, Verdict
from tests.method.studio import KEY, WATERMARK, Studio, picture


@pytest.fixture
def units(studio):
    return {manner: studio.unit(manner) for manner in ("engraving", "stained glass")}


def test_a_new_picture_matches_its_own_manner_and_an_unrelated_one_nothing(studio, units):
    for manner in units:
        finding, _ = studio.search(studio.suspect(manner), units)
        assert (finding.verdict, finding.candidates[0].basis) == (Verdict.MATCH, Basis.STYLE)
        assert [c.unit_id for c in finding.candidates if c.matched] == [manner]
    assert studio.search(studio.suspect(None), units)[0].verdict == Verdict.NO_MATCH


def test_other_units_raise_the_false_match_rate_and_leave_the_score(studio, units):
    among, alone = (
        studio.search(studio.suspect("engraving"), units, only=only)[0].candidates[0] for only in (None, ["engraving"])
    )
    assert among.score == pytest.approx(alone.score)
    assert among.false_match_rate == pytest.approx(4 / 3 * alone.false_match_rate, rel=0.01)  # each counts two more


def test_an_empty_registry_answers_and_one_with_units_waiting_clears_nothing(studio, units):
    assert studio.search(studio.suspect(None), {})[0].verdict == Verdict.NO_MATCH
    assert studio.search(studio.suspect(None), units, unsearched=1)[0].verdict == Verdict.INCONCLUSIVE


def closeness_shifted_to(score, unit, studio, suspect):
    """The unit with its allowances moved, so that it gives the suspect this score."""
    calibration = studio.method.spaces[Kind.STYLE].calibration
    now = studio.search(suspect, {"unit": unit})[0].candidates[0].score
    was, wanted = map(calibration.closeness_at, (now, score))
    centres = replace(unit.artefact.centres, allowances=unit.artefact.centres.allowances + np.float32(was - wanted))
    return replace(unit, artefact=replace(unit.artefact, centres=centres))


@pytest.mark.parametrize(("rival", "verdict"), [(1.5, Verdict.MATCH), (2.5, Verdict.INCONCLUSIVE)])
def test_a_close_rival_turns_a_narrow_match_into_a_lead(studio, units, rival, verdict):
    suspect = studio.suspect("engraving")
    shifted = {
        name: closeness_shifted_to(score, unit, studio, suspect)
        for (name, unit), score in zip(units.items(), (2.7, rival), strict=True)
    }
    assert studio.search(suspect, shifted, candidates=1)[0].verdict == verdict


def test_a_portfolio_of_several_manners_works_as_one_unit(studio):
    manners = ("engraving", "neon", "pointillism")
    portfolio = {"portfolio": studio.unit(*manners, each=4)}
    assert len(portfolio["portfolio"].artefact.centres.vectors) == 1 + len(manners)
    assert {studio.search(studio.suspect(manner), portfolio)[0].verdict for manner in manners} == {Verdict.MATCH}
    assert studio.search(studio.suspect(None), portfolio)[0].verdict != Verdict.MATCH


def test_subject_and_style_units_are_searched_together(studio, units):
    mixed = units | {"hills": studio.unit(None, kind=Kind.SUBJECT)}
    best = studio.search(studio.suspect(None), mixed)[0].candidates[0]
    assert (best.unit_id, best.basis, best.matched) == ("hills", Basis.SUBJECT, True)
    assert studio.search(studio.suspect("engraving"), mixed)[0].candidates[0].unit_id == "engraving"


@pytest.mark.parametrize("kind", Kind)
def test_pictures_do_not_match_merely_for_being_flat_or_abstract(studio, kind):
    templates = ("sprite", "mascot", "mandala", "logo")
    drawn = {name: [as_png(graphic(name, 0, pose)) for pose in range(4)] for name in templates}
    drawn |= {manner: [picture(manner, seed) for seed in range(4)] for manner in MANNERS[:3]}
    units = {
        name: studio.method.compute_unit(zip("abc", pictures, strict=False), 3, kind, KEY, WATERMARK, 0)
        for name, pictures in drawn.items()
    }
    for name, pictures in drawn.items():
        suspect = studio.method.examine(pictures[3])
        assert [unit for unit in units if studio.search(suspect, units, [unit])[0].verdict == Verdict.MATCH] == [name]


def test_a_copy_names_its_work_and_where_it_lies(studio, units):
    page = Image.new("RGB", (800, 800), "#202428")
    page.paste(ImageOps.mirror(paint("stained glass", 3)).resize((400, 400)), (80, 320))
    best = studio.search(studio.method.examine(as_png(page)), units)[0].candidates[0]
    assert (best.basis, best.matched, best.copy.work_id, best.copy.mirrored) == ("copy", True, "stained glass 3", True)
    assert np.array(best.copy.corners) == pytest.approx(np.array([(6, 4), (1, 4), (1, 9), (6, 9)]) / 10, abs=0.02)


def test_borders_do_not_change_the_finding(studio, units):
    plain = studio.search(studio.suspect("engraving"), units)[0]
    boxed = ImageOps.expand(paint("engraving", 100), (0, 150), "black")
    finding = studio.search(studio.method.examine(as_png(boxed)), units)[0]
    assert finding.verdict == plain.verdict
    assert finding.candidates[0].score == pytest.approx(plain.candidates[0].score, abs=0.05)


def test_a_long_strip_is_recognised(studio, units):
    strip = Image.fromarray(np.vstack([paint("stained glass", seed) for seed in range(100, 106)]))
    finding = studio.search(studio.method.examine(as_png(strip)), units)[0]
    assert (finding.verdict, finding.candidates[0].unit_id) == (Verdict.MATCH, "stained glass")


def test_the_owner_is_told_which_work_stands_apart(studio):
    works = {f"work {seed}": picture("engraving", seed) for seed in range(5)} | {"odd one": picture(None, 1)}
    report = studio.method.compute_unit(works.items(), 6, Kind.STYLE, KEY, WATERMARK, 0).distinctiveness
    assert (report.works, report.recognised, report.outliers, report.too_broad) == (6, 5, ("odd one",), False)
    assert any("stand apart" in sentence for sentence in report.advice)


def test_proxies_move_the_centres_a_little_and_alike_each_time(studio):
    without, first, again = (
        maker.unit("neon", each=2, proxies=proxies).artefact
        for maker, proxies in ((studio, 0), (studio, 4), (Studio(studio.method), 4))
    )
    assert first.to_bytes() == again.to_bytes()
    assert 0.02 < np.linalg.norm(first.centres.vectors[0] - without.centres.vectors[0]) < 0.4


@pytest.mark.parametrize("recipe", RECIPES)
def test_each_recipe_changes_a_view_and_keeps_its_colours(recipe):
    [view] = views(paint("impasto", 0))
    before, after = (np.asarray(image, float) for image in (view, RECIPES[recipe](view, Random(1))))
    assert np.abs(after - before).mean() > 1
    assert after.mean(axis=(0, 1)) == pytest.approx(before.mean(axis=(0, 1)), abs=30)


def test_a_stored_artefact_gives_the_same_finding_and_hides_the_watermark(studio, units):
    data = {name: unit.artefact.to_bytes() for name, unit in units.items()}
    stored = {name: replace(unit, artefact=Artefact.from_bytes(data[name])) for name, unit in units.items()}
    suspect = studio.suspect("engraving")
    assert studio.search(suspect, stored)[0] == studio.search(suspect, units)[0]
    assert not any(secret in data["engraving"] for secret in (WATERMARK.value, WATERMARK.hex.encode(), KEY))


def test_vectors_of_another_method_version_are_never_compared(studio, units):
    older = replace(units["engraving"], artefact=replace(units["engraving"].artefact, method_version="older"))
    with pytest.raises(ValueError, match="not computed by method"):
        studio.search(studio.suspect("engraving"), {"unit": older})


def test_a_unit_computed_without_quantisation_verifies_with_it(studio):
    """A GPU worker runs the torch network, and the API the int8 graph."""
    exact = Studio(replace(studio.method, encoder=TorchEncoder(SHIPPED / SURVEY_FILE, "cpu")))
    theirs, ours = (
        studio.search(studio.suspect("engraving"), {"unit": maker.unit("engraving")})[0].candidates[0]
        for maker in (exact, studio)
    )
    assert theirs.matched
    assert theirs.score == pytest.approx(ours.score, rel=0.05)


def test_many_style_units_do_not_stop_a_subject_from_matching(studio, units):
    crowd = {f"unit {n}": units["engraving"] for n in range(40)} | {"hills": studio.unit(None, kind=Kind.SUBJECT)}
    assert studio.search(studio.suspect(None), crowd)[0].verdict == Verdict.MATCH


def test_one_unit_full_of_variants_does_not_hide_a_copy_of_another(studio):
    suspect = picture("stained glass", 0)
    variants = {f"variant {n}": as_png(suspect.image.crop((n, 0, 384, 384))) for n in range(6)}
    original = {"original": as_png(ImageOps.mirror(suspect.image))}
    units = {
        name: studio.method.compute_unit(works.items(), len(works), Kind.STYLE, KEY, WATERMARK, 0)
        for name, works in (("latecomer", variants), ("owner", original))
    }
    finding, _ = studio.search(studio.method.examine(suspect), units)
    assert [candidate.basis for candidate in finding.candidates] == [Basis.COPY, Basis.COPY]


def test_proxies_are_spread_over_a_large_unit():
    [view] = views(paint("neon", 0))
    assert [make_proxy(number, 4, [view] * 100, ["reframe"])[0] for number in range(4)] == [0, 25, 50, 75]


def test_a_unit_that_gathers_the_commonest_manners_is_too_broad(studio):
    space = studio.method.spaces[Kind.STYLE]
    members = space.cohort.members
    hubs = members[np.argsort(-np.sort(members @ members.T)[:, -30:].mean(axis=1))[:200]]
    works = widen(hubs, studio.unit("engraving").artefact.centres.vectors.shape[1])
    report = assess(list(map(str, range(200))), works, train_domain(works, space.cohort), space)
    assert report.too_broad
    assert studio.unit("engraving").distinctiveness.cohort_match_rate < report.cohort_match_rate / 10


def test_pictures_examined_in_bulk_are_described_exactly_as_each_alone(studio):
    """An audit and a verification must agree, whatever else is in the batch."""
    sizes = [(256, 256), (900, 300), (256, 256)]
    pictures = [as_png(paint("impasto", seed).resize(size)) for seed, size in enumerate(sizes)]
    together = list(Method.load("cpu", bulk=True).examine_each(enumerate(pictures)))
    assert [tag for tag, _ in together] == [0, 1, 2]
    for (_, suspect), alone in zip(together, map(studio.method.examine, pictures), strict=True):
        assert all((suspect.points[kind].vectors == alone.points[kind].vectors).all() for kind in Kind)
        assert suspect.local_features().to_bytes() == alone.local_features().to_bytes()
