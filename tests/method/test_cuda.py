"""The encoder on a real GPU, against the int8 graph that the spaces were fitted with."""

import pytest
import torch

from app.demo.painter import MANNERS, paint
from models.intake.framing import views
from models.method import Method
from models.types import Kind
from tests.method.studio import Studio

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")

VIEWS = [views(paint(MANNERS[seed % len(MANNERS)], seed))[0] for seed in range(16)]


@pytest.fixture(scope="module")
def on_gpu():
    method = Method.load()
    assert method.encoder.on_gpu
    return method


@pytest.mark.parametrize("kind", Kind)
def test_a_gpu_describes_pictures_as_a_cpu_does(on_gpu, method, kind):
    theirs, ours = (each.spaces[kind].projection(each.encoder(VIEWS)) for each in (on_gpu, method))
    assert (theirs * ours).sum(axis=1).min() > 0.9
    assert (theirs @ ours.T).argmax(axis=1).tolist() == list(range(len(VIEWS)))


def test_a_gpu_and_a_cpu_verify_each_others_units(on_gpu, studio):
    gpu = Studio(on_gpu)
    usual, *mixed = (
        judge.search(judge.suspect("engraving"), {"unit": maker.unit("engraving")})[0].candidates[0]
        for maker, judge in ((studio, studio), (gpu, studio), (studio, gpu), (gpu, gpu))
    )
    assert all(candidate.matched for candidate in mixed)
    assert [candidate.score for candidate in mixed] == pytest.approx([usual.score] * 3, rel=0.1)
