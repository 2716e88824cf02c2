import pytest

import whyrec
from whyrec.evaluation import tune
from whyrec.models.ease import Ease


def test_the_settings_printed_are_exactly_those_tried(shop):
    found = tune(shop[0], "ease:dense_items=40", trials=3, metric="Recall@10")
    for trial in found.trials[1:]:
        assert trial.settings["dense_items"] == "40"
        assert len(shown := str(trial.settings["penalty"])) <= 7
        assert shown in str(found)


def test_a_search_that_is_stopped_keeps_its_trials(shop, monkeypatch):
    def suggest(trial):
        if trial.number == 2:
            raise KeyboardInterrupt
        return {"penalty": 5.0}

    monkeypatch.setattr(Ease, "suggest", suggest)
    with pytest.warns(whyrec.WhyrecWarning, match="Stopped after 2 of 30"):
        found = tune(shop[0], "ease")
    assert [trial.settings for trial in found.trials] == [{}, {"penalty": 5.0}]


def test_a_model_that_cannot_rank_new_items_is_not_tuned_on_them(shop):
    with pytest.raises(whyrec.InputError, match="cannot rank items"):
        tune(shop[0], "ease", items=shop[1], split="items")
