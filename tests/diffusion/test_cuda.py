"""Both stages on a real GPU."""

import subprocess

import numpy as np
import pytest
import torch

from app.demo.launch import ZMARK
from models.diffusion.encoder import STYLE_CODE, StyleEncoder
from models.diffusion.sampling import sample_model
from models.diffusion.surrogate import Surrogate
from models.types import Kind, unwatched
from tests.diffusion.dyes import dyed
from tests.diffusion.tiny import MIMICRY, save_tiny_lora

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_pretraining_resumes_and_its_encoder_agrees_with_a_cpu(corpus, tmp_path, precision):
    def mean_loss(epochs, out):  # in a process of its own, because accelerate chooses a device once
        options = ["--preset", "small", "--batch", "16", "--precision", precision, "--epochs", str(epochs)]
        subprocess.run([*ZMARK, "pretrain", corpus, "--out", out, "--device", "cuda", *options], check=True)
        return np.genfromtxt(out / "log.csv", delimiter=",", names=True, ndmin=1)["loss"][-1]

    early, late, whole = mean_loss(6, tmp_path), mean_loss(12, tmp_path), mean_loss(12, tmp_path / "unbroken")
    assert late < early
    assert whole == pytest.approx((early + late) / 2, abs=(early - late) / 8)

    gpu, cpu = (
        torch.from_numpy(StyleEncoder(tmp_path / "style-encoder.safetensors", device)([dyed(0, 0)])[STYLE_CODE])
        for device in ("cuda", "cpu")
    )
    assert torch.cosine_similarity(gpu, cpu) > 0.99


def test_the_surrogate_learns_each_unit_and_keeps_nothing_of_it(tiny_model):
    surrogate = Surrogate(str(tiny_model), "cuda", MIMICRY)
    base = {name: weight.clone() for name, weight in surrogate.from_text.unet.state_dict().items()}
    one, other = (surrogate([dyed(artist, 0).resize((32, 32))], Kind.STYLE, 4, unwatched) for artist in (0, 21))
    assert [proxy.source for proxy in one] == [None, None, 0, 0]
    assert one[0].picture != other[0].picture  # the same prompt and seed
    assert {(weight.dtype, weight.device.type) for weight in base.values()} == {(torch.float16, "cuda")}
    torch.testing.assert_close(surrogate.from_text.unet.state_dict(), base, rtol=0, atol=0)


def test_a_sampled_model_heeds_its_lora(tiny_model, tmp_path):
    plain, adapted = (
        np.array(list(sample_model(str(tiny_model), 5, lora=lora, device="cuda", steps=2)))
        for lora in (None, save_tiny_lora(tmp_path / "lora.safetensors"))
    )
    assert plain.shape == adapted.shape == (5, 32, 32, 3) and not np.array_equal(plain, adapted)
