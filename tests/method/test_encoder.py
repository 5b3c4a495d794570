"""The rearranged backbones against their originals."""

import shutil
import subprocess
import sys
from dataclasses import replace
from operator import length_hint

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file
from torch.nn.functional import cosine_similarity, layer_norm

from app.demo.painter import paint
from models.encoder.backbones import BACKBONES
from models.encoder.merging import Tokens
from models.encoder.network import Network
from models.encoder.stream import encode_each
from models.encoder.transformer import Transformer, load_pretrained
from models.fitted import SHIPPED, SURVEY_FILE, load_spaces
from models.intake.framing import views
from models.types import Kind

PIXELS = torch.from_numpy(np.array([views(paint(manner, 0))[0] for manner in ("impasto", "engraving")]))


@pytest.mark.parametrize("backbone", BACKBONES, ids=lambda backbone: backbone.name)
def test_without_merging_a_smoothed_backbone_is_the_pretrained_one(backbone):
    scaled = (PIXELS / 255 - torch.tensor(backbone.pixel_mean)) / torch.tensor(backbone.pixel_std)
    theirs = load_pretrained(backbone)(pixel_values=scaled.permute(0, 3, 1, 2), output_hidden_states=True)
    transformer = Transformer(replace(backbone, merges=()))
    transformer.smooth(load_file(SHIPPED / SURVEY_FILE))
    patches, summary = transformer(PIXELS)

    torch.testing.assert_close(summary, theirs.pooler_output, atol=2e-3, rtol=0)
    assert tuple(patches) == backbone.moment_blocks
    for block, ours in patches.items():
        states = theirs.hidden_states[block][:, backbone.class_tokens :]
        torch.testing.assert_close(ours, layer_norm(states, states.shape[-1:]), atol=1e-2, rtol=0)


def test_merging_barely_moves_a_summary_and_leaves_the_pictures_of_a_batch_apart():
    [backbone] = (backbone for backbone in BACKBONES if backbone.merges)
    transformer = Transformer(backbone)
    merged, whole = transformer(PIXELS)[1], Transformer(replace(backbone, merges=()))(PIXELS)[1]
    assert not torch.allclose(merged, whole, atol=2e-3)
    assert cosine_similarity(merged, whole).min() > 0.98
    torch.testing.assert_close(transformer(PIXELS[1:])[1], merged[1:], atol=2e-3, rtol=0)


def test_tokens_that_are_the_same_merge_first_and_without_loss():
    distinct = torch.randn(4, 2, 16, generator=torch.Generator().manual_seed(0))
    states = distinct[[0, 1, 2, 0, 1, 3, 3, 3]]
    tokens = Tokens(states).merged(3)
    assert tokens.sizes.sort().values.tolist() == [[[1, 1, 2, 2, 2]]] * 2
    torch.testing.assert_close(tokens.unmerged(), states.transpose(0, 1))


def test_each_merged_token_is_the_mean_of_all_that_it_stands_for():
    states = torch.randn(20, 2, 16, generator=torch.Generator().manual_seed(0))
    tokens = Tokens(states).merged(8).merged(5)
    assert tokens.states.shape == (7, 2, 16)
    torch.testing.assert_close(
        tokens.states.transpose(0, 1), tokens.members.mT @ states.transpose(0, 1) / tokens.sizes.mT
    )


def test_half_precision_describes_a_batch_as_full_precision_does():
    """What a GPU runs, on the CPU."""
    network, projection = Network(load_file(SHIPPED / SURVEY_FILE)), load_spaces(SHIPPED)[Kind.STYLE].projection
    half, full = (
        projection({name: group.numpy() for name, group in network(PIXELS, half).items()}) for half in (True, False)
    )
    assert 0.99 < (half * full).sum(axis=1).min() < 1 - 1e-6


def test_a_stream_keeps_each_pictures_views_together_and_reads_little_ahead():
    counts, batches = iter([1, 8, 3] * 30), []

    def encoder(views):
        batches.append(len(views))
        return {"number": np.array(views, np.float32)[:, None]}

    stream = encode_each(encoder, ((number, [number] * count) for number, count in enumerate(counts)))
    first = next(stream)
    assert length_hint(counts) == 90 - 32
    assert [(tag, row["number"].item()) for tag, row in (first, *stream)] == [(n, n) for n in range(90)]
    assert max(batches) == 16


@pytest.mark.skipif(shutil.which("nvidia-smi") is not None, reason="NVIDIA's driver is installed")
def test_without_a_gpu_the_method_loads_without_torch(method):
    program = "import sys; from models.method import Method; Method.load(); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"
