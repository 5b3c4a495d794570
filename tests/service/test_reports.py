"""What a report must tell its reader beyond the strongest match."""

import json
import re

import pytest

from app.evidence import service
from app.verifications.wording import batch_error_rate
from tests.service.documents import address, audited, fetch, squeezed, text_of
from tests.service.harness import ok, stranger, works

pytestmark = pytest.mark.only_on("sqlite")

RATE = re.compile(r"1in\d")  # a PDF's text is read without its spaces


def test_each_match_has_its_own_rate_and_an_unmatched_unit_is_dated_too(site):
    first = site.regulator.verify(stranger())
    etchings, windows = works(count=2), works("stained glass", 1)
    site.computed(etchings), site.computed(windows, site.rival, title="Windows")

    again = ok(site.regulator.post(f"{address(first)}/rerun"))
    assert not any(candidate["matched"] for candidate in again["candidates"])
    assert text_of(fetch(site.regulator, again, "pdf")).count(squeezed("after the suspect was first seen")) == 2

    audit = audited(site, etchings + windows)
    rates = [f"For “{unit['title']}”: {batch_error_rate(unit['false_match_rate'], 2)}" for unit in audit["units"]]
    assert len(rates) == 2
    assert json.loads(fetch(site.regulator, audit))["document"]["wording"]["finding"][1:] == rates


def test_the_registrys_own_check_says_whose_keys_it_used(site):
    signed = fetch(site.regulator, site.regulator.verify(stranger()))
    assert "one of this registry's keys" in service.check(site.registry, signed).steps[1].detail
    foreign = signed.replace(json.loads(signed)["document"]["key_id"].encode(), b"0" * 32)
    assert service.check(site.registry, foreign).summary.endswith("This registry did not issue it.")


def test_a_report_quotes_no_rate_for_a_unit_named_after_a_wider_search(site):
    unit, image = site.computed(works(count=1))["id"], works()[0]

    def quoted():
        results = [site.regulator.verify(image, unit_id=unit), audited(site, [image], unit_id=unit)]
        return {(r["fresh_test"], bool(RATE.search(text_of(fetch(site.regulator, r, "pdf"))))) for r in results}

    assert quoted() == {(True, True)}
    site.regulator.verify(image)
    assert quoted() == {(False, False)}
