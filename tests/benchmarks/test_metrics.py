import numpy as np
import pytest

from benchmarks.accuracy.metrics import (
    above_wrong_units,
    classification,
    estimate,
    ranked_first,
    watermark_figures,
    wilson,
)


def test_wilson_gives_the_textbook_interval():
    assert wilson(0.5, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    assert wilson(0, 10) == pytest.approx((0, 0.2775), abs=1e-4)


def test_images_that_fail_together_widen_the_interval():
    hits = [1] * 50 + [0] * 50
    apart = estimate(hits, [str(image) for image in range(100)])
    together = estimate(hits, [str(image // 25) for image in range(100)])
    assert apart.value == together.value == 0.5
    assert (apart.low, apart.high) == wilson(0.5, 100)
    assert together.low <= 0.25
    assert together.high >= 0.75


def test_seeing_no_error_does_not_prove_there_is_none():
    assert estimate([0] * 10, list("aaaaabbbbb")).high == pytest.approx(0.2775, abs=1e-4)


def test_a_unit_that_was_not_searched_is_a_miss():
    scores = np.array([[0.9, 0.1, -np.inf], [0.5, 0.4, -np.inf], [0.2, 0.3, -np.inf], [-np.inf] * 3])
    own = np.array([0, 1, 2, 0])
    assert ranked_first(scores, own).tolist() == [True, False, False, False]
    assert above_wrong_units(scores, own).tolist() == [True, False, False, False]


def test_macro_averages_weigh_units_alike():
    assert classification(list("aaab"), list("aaaa")) == pytest.approx(
        {"accuracy": 3 / 4, "precision": 3 / 8, "recall": 1 / 2, "F1": 3 / 7}
    )


def test_one_wrong_bit_is_detected_but_not_exact():
    assert watermark_figures(127 / 128) == {"Avg acc": 127 / 128, "Detect Acc": True, "t@k@100%wd": False}
    assert not watermark_figures(83 / 128)["Detect Acc"]
