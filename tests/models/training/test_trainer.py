import sys

import numpy as np
import pytest

import whyrec
from whyrec.errors import MissingExtraError, StoreError
from whyrec.live.training import fit_snapshot
from whyrec.models.training.settings import TrainingSettings
from whyrec.models.training.trainer import validation_entries
from whyrec.recommender.core import Recommender
from whyrec.recommender.fitting import prepare
from whyrec.store.checkpoints import FolderCheckpoints
from whyrec.store.snapshot import Recipe

QUICK = {"dimensions": 8, "layers": 2, "epochs": 6, "patience": 2}


class Interrupted(FolderCheckpoints):
    """Stops the fit once it has written so many times."""

    def __init__(self, folder, after=None):
        super().__init__(folder, every_seconds=0)
        self.after, self.writes = after, 0

    def write(self, name, state):
        super().write(name, state)
        self.writes += 1
        if self.writes == self.after:
            raise KeyboardInterrupt


@pytest.fixture
def fit(shop):
    def fit(model="lightgcn", checkpoints=None, seed=0, rows=slice(None), **settings):
        data = prepare(shop[0][rows], items=shop[1])
        return Recommender(
            fit_snapshot(data, Recipe(model, QUICK | settings, seed), "cpu", checkpoints)
        )

    return fit


def test_it_stops_when_patience_runs_out_and_then_fits_all_the_rows(fit):
    searched = fit(epochs=200, learning_rate=0.1).model
    curve, epochs = searched.notes["validation"], searched.notes["epochs"]
    assert epochs == np.argmax(curve) + 1 == len(curve) - 2
    outright = fit(epochs=epochs, patience=0, learning_rate=0.1).model
    assert outright.notes["validation"] == []
    np.testing.assert_array_equal(searched.arrays["items"], outright.arrays["items"])


@pytest.mark.parametrize("model", ["lightgcn", "kgat"])
def test_without_a_refit_the_best_epoch_is_kept(fit, model):
    late = fit(model, epochs=200, learning_rate=0.1, refit=False).model
    stopped = fit(model, epochs=late.notes["epochs"], learning_rate=0.1, refit=False).model
    assert len(late.notes["validation"]) > len(stopped.notes["validation"])
    np.testing.assert_array_equal(late.arrays["items"], stopped.arrays["items"])


@pytest.mark.parametrize(
    ("goal", "asked", "is_latest"),
    [("next", "auto", True), ("random", "auto", False), ("next", "random", False)],
)
def test_validation_rows_are_the_latest_where_the_future_is_the_goal(shop, goal, asked, is_latest):
    data = prepare(shop[0])
    data.goal = goal
    held = validation_entries(data, TrainingSettings(validation_split=asked), seed=0)
    days = data.histories.days
    assert held.mean() == pytest.approx(0.1, abs=0.02)
    assert (days[held].min() > days[~held].max()) == is_latest


def test_too_few_rows_to_validate_on_still_get_trained(fit):
    notes = fit(rows=slice(200), epochs=300).model.notes
    assert (notes["epochs"], notes["validation"]) == (30, [])


@pytest.mark.parametrize(
    ("model", "refit"), [("lightgcn", True), ("lightgcn", False), ("askat", True)]
)
@pytest.mark.parametrize("stage", ["search", "end"])
def test_a_resumed_fit_equals_an_unbroken_one(fit, tmp_path, model, refit, stage):
    unbroken = Interrupted(tmp_path / "unbroken")
    expected = fit(model, unbroken, refit=refit).model
    after = 2 if stage == "search" else unbroken.writes - 1
    with pytest.raises(KeyboardInterrupt):
        fit(model, Interrupted(tmp_path / "shop", after), refit=refit)
    checkpoints = Interrupted(tmp_path / "shop")
    resumed = fit(model, checkpoints, refit=refit)
    assert checkpoints.writes == unbroken.writes - after
    np.testing.assert_array_equal(resumed.model.arrays["users"], expected.arrays["users"])

    resumed.save(tmp_path / "shop")
    checkpoints.clear()
    assert not list((tmp_path / "shop").glob("checkpoints"))
    assert whyrec.load(tmp_path / "shop").users == resumed.users


@pytest.mark.parametrize("change", [{"seed": 1}, {"l2": 0.5}, {"rows": slice(1, None)}, None])
def test_another_fits_checkpoint_or_a_damaged_one_is_not_used(fit, tmp_path, change):
    fit(checkpoints=Interrupted(tmp_path), patience=0)
    if change is None:
        [file] = (tmp_path / "checkpoints").iterdir()
        file.write_bytes(file.read_bytes()[:500])
    again = Interrupted(tmp_path)
    fit(checkpoints=again, patience=0, **change or {})
    assert again.writes == QUICK["epochs"]


def test_checkpoints_leave_someone_elses_folder_alone(fit, tmp_path):
    (tmp_path / "checkpoints").mkdir()
    (tmp_path / "checkpoints" / "thesis.txt").write_text("mine")
    checkpoints = Interrupted(tmp_path)
    with pytest.raises(StoreError, match="left alone"):
        fit(checkpoints=checkpoints)
    checkpoints.clear()
    assert (tmp_path / "checkpoints" / "thesis.txt").read_text() == "mine"


@pytest.mark.parametrize("model", ["lightgcn", "askat"])
@pytest.mark.parametrize("patience", [0, 2])
def test_a_diverged_fit_gives_no_model(fit, model, patience):
    with pytest.raises(whyrec.WhyrecError, match="diverged"):
        fit(model, learning_rate=1e30, patience=patience)


@pytest.mark.parametrize("model", ["sagcn", "askat"])
def test_without_torch_the_extra_is_named(fit, monkeypatch, model):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(MissingExtraError, match="'torch' extra"):
        fit(model)
