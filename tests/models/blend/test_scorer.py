"""The compiled scorer, against a plain NumPy one that holds every table densely."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from whyrec.models.base import Run
from whyrec.models.blend import demand, signals
from whyrec.models.blend.actions import Actions
from whyrec.models.blend.model import Blend
from whyrec.models.blend.settings import BlendSettings
from whyrec.models.training_data import TrainingData

SETTINGS = [
    {},
    {"shortlist": 12, "next_share": 0.4, "aspect_signals": True, "dense_items": 20},
    {"shortlist": 30, "neighbours": 5, "without": "time,factors"},
]
SLOTS = ["new", "again", "together"]


@pytest.fixture(scope="module")
def data(busy_shop, private_cache):
    return TrainingData(busy_shop)


@pytest.fixture(scope="module", params=SETTINGS, ids=str)
def model(request, data):
    return Blend.fit(data, BlendSettings.parse(request.param), Run())


def dense(index, name):
    starts, items, values = index.rows(name)
    return csr_array((values, items, starts), (len(starts) - 1, index.item_count)).toarray()


def plain_signal(signal, index, sources):
    """`[user, item]`."""
    layout, shape = index.layout, (len(sources.users), index.item_count)
    build = next(each.build for each in signals.DECLARED if each.name == signal.source)

    def by_item(values):
        return csr_array((1.0 * values, (sources.owners, sources.items)), shape).toarray()

    if signal.form == "user_fact":
        return np.broadcast_to(build(sources)[:, None], shape)
    if signal.form == "item_fact":
        column = layout["item_facts"].index(signal.source)
        return np.broadcast_to(index.arrays["item_facts"][:, column], shape)
    if signal.form == "own_fact":
        return by_item(build(sources))
    if signal.form == "user_table":
        names = layout["user_tables"]
        sums = dense(index, "user_table")[names.index(signal.source) :: len(names)][sources.users]
        return sums / (1 + np.abs(sums) / 2) ** 0.75
    weights = signals.WEIGHTINGS[signal.weighting].weigh(sources)
    if signal.form == "table":
        names = layout["tables"]
        sums = by_item(weights) @ dense(index, "table")[names.index(signal.source) :: len(names)]
        return sums / (1 + np.abs(sums) / 2) ** 0.75
    vectors = index.arrays["vectors"][:-1, slice(*layout["vectors"][signal.source])]
    tastes = by_item(weights) @ vectors
    if signal.form == "period_vectors":
        periods, tastes = np.zeros(len(weights), int), 0 * tastes
        periods[sources.owning_sources] = demand.periods_of(
            index.statistics.calendar, sources.owning.days
        )
        np.add.at(tastes, (sources.owners, periods), weights)
    tastes /= np.linalg.norm(tastes, axis=1, keepdims=True) + 1e-12
    return np.linalg.norm(by_item(weights), axis=1, keepdims=True) * tastes @ vectors.T


def plain_first_scores(lookup, sources):
    (weights, bonuses), shape = (
        lookup.first_weights(sources),
        (len(sources.users), lookup.index.item_count),
    )
    places = sources.owners, sources.items
    scores = csr_array((weights, places), shape).toarray().astype(float) @ dense(
        lookup.index, "first"
    )
    scores[places] += np.where(bonuses < 0, -np.inf, bonuses)
    return scores + lookup.index.arrays["prior"]


def plain_scores(scorer, sources, is_candidate):
    lookup = scorer.lookup
    values = np.stack([plain_signal(each, lookup.index, sources) for each in lookup.signals], -1)
    facts = slice(-scorer.bounds.shape[1], None)
    values[..., facts] = values[..., facts].clip(*scorer.bounds)
    typical = np.zeros_like(values[:, :1])
    typical[..., lookup.personal_count : facts.start] = lookup.plan.item_facts[-1]
    typical[..., facts] = values[:, :1, facts]
    values = np.concatenate([values, typical], axis=1)
    # The typical item stands in every place that the shortlist leaves empty, and in one more.
    counts = np.column_stack([is_candidate, lookup.size + 1 - is_candidate.sum(axis=1)])
    chances = 0
    for (weights, outputs), share in zip(scorer.networks, scorer.shares, strict=True):
        units = values @ weights.T
        odds = np.exp(units[..., 0] * outputs[0] + np.maximum(units[..., 1:], 0) @ outputs[1:])
        chances += share * odds / (odds * counts).sum(axis=1, keepdims=True)
    return np.log(chances[:, :-1] / chances[:, -1:]) + scorer.unproven[:-1]


@pytest.mark.parametrize("slot", SLOTS)
def test_the_compiled_scorer_equals_a_plain_one(model, data, slot):
    scorer, histories = model.for_slot(slot).scorer, data.histories
    scores, scored = scorer.score_all(histories)
    sources = scorer.lookup.sources(Actions.of(histories))
    is_candidate = (scored.candidates[:, :, None] == np.arange(data.item_count)).any(axis=1)

    first = plain_first_scores(scorer.lookup, sources)
    drawn, passed_over = (np.where(is_candidate, a, b) for a, b in ((first, np.inf), (-1, first)))
    assert (drawn.min(axis=1) >= passed_over.max(axis=1) * (1 - 1e-5)).all()
    assert (
        is_candidate.sum(axis=1) == np.isfinite(first).sum(axis=1).clip(0, scorer.lookup.size)
    ).all()
    plain = plain_scores(scorer, sources, is_candidate)
    np.testing.assert_allclose(scores[is_candidate], plain[is_candidate], atol=2e-3)
    assert (
        scores.min(1, where=is_candidate, initial=99)
        > scores.max(1, where=~is_candidate, initial=-99)
    ).all()


@pytest.mark.parametrize("slot", SLOTS)
def test_parts_sum_to_the_score_in_and_beyond_the_shortlist(model, data, slot):
    scorer, items = model.for_slot(slot), np.arange(data.item_count, dtype=np.int32)[::-1].copy()
    for user in range(0, data.user_count, 9):
        history = data.histories.between(user, user + 1)
        [scores] = scorer.score(history)
        parts = scorer.contributions(history, items).values
        np.testing.assert_allclose(parts.sum(axis=1), scores[items], atol=1e-3)


def test_a_new_declaration_changes_no_saved_model(model, data, monkeypatch):
    monkeypatch.setitem(signals.WEIGHTINGS, "another", signals.WEIGHTINGS["whole"])
    added = signals.table("another", None, "similar_item", start={"another": 5})
    signals.DECLARED.insert(0, added)
    try:
        reopened = Blend(model.settings, model.arrays, model.notes)
    finally:
        signals.DECLARED.remove(added)
    np.testing.assert_array_equal(reopened.score(data.histories), model.score(data.histories))


def test_tables_that_point_outside_the_catalogue_are_refused(model):
    arrays = model.arrays | {"table_items": model.arrays["table_items"] - 1}
    with pytest.raises(ValueError, match="outside"):
        Blend(model.settings, arrays, model.notes)
