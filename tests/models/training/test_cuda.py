"""These need a GPU. Without one, other tests run the same code on a CPU."""

import numpy as np
import pytest
import torch

import whyrec
from tests.models.training.test_trainer import Interrupted
from whyrec.live.training import fit_snapshot
from whyrec.recommender.fitting import prepare
from whyrec.store.snapshot import Recipe

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
SETTINGS = {"epochs": 3, "patience": 3, "learning_rate": 0.003}


def scores_of(fitted):
    return fitted.model.score(fitted.data.histories)


def assert_near(found, expected):
    # Adam turns a gradient that is only rounding noise into a whole step, so a few values stray.
    assert np.linalg.norm(found - expected) < 0.01 * np.linalg.norm(expected)


@pytest.mark.parametrize("model", ["lightgcn", "sagcn", "kgat", "askat"])
def test_a_gpu_trains_the_cpus_model_and_it_saves(shop, tmp_path, model):
    arguments = {"items": shop[1], "model": model, "settings": SETTINGS}
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    whyrec.fit(shop[0], device="cuda", out=tmp_path / "shop", **arguments)
    assert torch.cuda.max_memory_allocated() > before
    loaded = whyrec.load(tmp_path / "shop")
    assert_near(scores_of(loaded), scores_of(whyrec.fit(shop[0], **arguments)))
    assert loaded.recommend(loaded.users[0])[0].reasons


@pytest.mark.parametrize("model", ["sagcn", "askat"])
@pytest.mark.parametrize(("first", "then"), [("cuda", "cuda"), ("cuda", "cpu"), ("cpu", "cuda")])
def test_a_stopped_fit_resumes_on_either_device(shop, tmp_path, model, first, then):
    data, recipe = prepare(shop[0], items=shop[1]), Recipe(model, SETTINGS)
    unbroken, resuming = Interrupted(tmp_path / "unbroken"), Interrupted(tmp_path / "shop")
    expected = fit_snapshot(data, recipe, "cpu", unbroken)
    with pytest.raises(KeyboardInterrupt):
        fit_snapshot(data, recipe, first, Interrupted(tmp_path / "shop", after=2))
    assert_near(scores_of(fit_snapshot(data, recipe, then, resuming)), scores_of(expected))
    assert resuming.writes == unbroken.writes - 2
