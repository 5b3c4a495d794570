import json

import pytest

from app.demo.painter import MANNERS, paint, unrelated
from benchmarks.accuracy.__main__ import main


@pytest.fixture
def corpus(tmp_path):
    pictures = [(unrelated(0), "strangers,,suspect,strangers")]
    for manner in MANNERS[:2]:
        pictures.append((paint(manner, 0), f"painted,{manner},work,"))
        pictures += [(paint(manner, seed), f"painted,{manner},suspect,repainted") for seed in range(1, 6)]
    lines = ["path,group,unit,role,track"]
    for number, (image, labels) in enumerate(pictures):
        image.save(tmp_path / f"{number}.png")
        lines.append(f"{number}.png,{labels}")
    (tmp_path / "eval.csv").write_text("\n".join(lines))
    return tmp_path


def test_a_painted_corpus_gives_tables_figures_and_plots(corpus):
    out = corpus / "out"
    sections = ["acceptance", "peers", "paper", "audits", "copies", "unfamiliar"]
    sizes = ["--proxies", "0", "--designs", "1"]
    main([str(corpus), "--out", str(out), "--cache", str(corpus / "cache"), *sizes, "--sections", *sections])

    results = json.loads((out / "results.json").read_text())
    assert list(results) == sections
    top1 = results["acceptance"]["tables"]["By track"]["repainted"]["top1"]
    assert (top1["value"], top1["count"]) == (1, 10)
    assert results["peers"]["tables"]["top1"]["Zmark"]["repainted"] == top1
    assert results["paper"]["tables"]["Attribution"]["repainted"]["accuracy"] == 1
    audits = results["audits"]["tables"]["By track"]["repainted"]
    assert (audits["found"]["value"], audits["accused"]["value"]) == (1, 0)
    assert results["copies"]["tables"]["By edit"]["mirror"]["found"]["value"] == 1
    graphics = results["unfamiliar"]["tables"]["Flat graphics"]["as a subject"]
    assert (graphics["its own unit"]["value"], graphics["another template"]["count"]) == (1, 110)
    assert "| repainted | **100.0**" in (out / "acceptance.md").read_text()
    assert (out / "acceptance-by-track.png").read_bytes().startswith(b"\x89PNG")
