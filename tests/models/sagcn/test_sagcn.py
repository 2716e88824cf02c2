import numpy as np
import polars as pl
import pytest
import torch

import whyrec
from benchmarks.sagcn_plain import PlainSagcn
from whyrec.demo import SAMPLE_USER
from whyrec.models.sagcn.learner import GraphLearner, adjacency
from whyrec.models.sagcn.model import LightGcnLda, Sagcn
from whyrec.models.sagcn.settings import ManyGraphSettings, SagcnSettings
from whyrec.models.training.backends import Backend, CompiledBackend
from whyrec.ranking.sampling import Sampler
from whyrec.recommender.fitting import prepare

REVIEWS = pl.DataFrame({"user": list("aabbcc"), "item": list("xyxzyz")})
MENTIONS = pl.DataFrame(
    [
        ("a", "x", "price", 1),
        ("a", "x", "price", 1),
        ("b", "x", "price", -1),
        ("c", "z", "price", 0),
        ("a", "y", "sound", 1),
    ],
    ["user", "item", "aspect", "sentiment"],
    orient="row",
)


def graphs_of(seed=0, **settings):
    data = prepare(REVIEWS, mentions=MENTIONS, aspects=["sound", "price", "comfort"])
    graphs = Sagcn.graphs(data, SagcnSettings.parse(settings), seed)
    return {subject: weights.tolist() for subject, weights in graphs}


@pytest.mark.parametrize("backend", [CompiledBackend(), Backend()], ids=["cpu", "cuda's"])
@pytest.mark.parametrize("layers", [0, 1, 2, 5])
def test_vectors_gradients_and_steps_equal_the_plain_versions(shop, backend, layers):
    data, rng = prepare(shop[0][:400]), np.random.default_rng(0)
    histories, settings = data.histories, SagcnSettings(preset="paper", layers=layers, l2=0.1)
    # The sparser graphs have isolated nodes, and the last has no edge at all.
    tags = [rng.random(len(histories.items)) < share for share in (0.9, 0.1, 0)]
    graphs = [adjacency(histories, data.item_count, tag.astype(np.float32)) for tag in tags]
    ours = GraphLearner(graphs, data.user_count, settings, backend, rng)
    edges = [(histories.owners[tag], histories.items[tag]) for tag in tags]
    plain = PlainSagcn(edges, data.user_count, data.item_count, ours.parameters, layers)
    np.testing.assert_allclose(np.concatenate(ours.vectors()), plain().detach(), atol=1e-6)

    batches = list(Sampler(histories).epoch(128, 1, rng))
    plain.loss(batches[0], settings.l2).backward()
    for gradient, table in zip(ours.gradients(batches[0]), plain.tables, strict=True):
        torch.testing.assert_close(gradient, table.grad, atol=1e-8, rtol=1e-4)

    ours.epoch(batches, rng)
    plain.epoch(batches, torch.optim.Adam(plain.parameters(), settings.learning_rate), settings.l2)
    np.testing.assert_allclose(np.concatenate(ours.vectors()), plain().detach(), atol=5e-4)


def test_the_papers_graphs_hold_mentions_alone_whatever_their_sentiment():
    assert graphs_of(preset="paper") == {"price": [1, 0, 1, 0, 0, 1], "sound": [0, 1, 0, 0, 0, 0]}


def test_settings_soften_split_and_cut_the_graphs():
    assert graphs_of(graphs=1, unmentioned=0.5, by_sentiment=True) == {
        "price": [1, 0.5, 0.5, 0.5, 0.5, 1],
        "price (complaints)": [0.5, 0.5, 1, 0.5, 0.5, 0.5],
        None: [1] * 6,
    }


def test_shuffling_moves_tags_and_keeps_their_number():
    real, shuffled = graphs_of(preset="paper"), graphs_of(3, preset="paper", shuffled=True)
    assert real != shuffled
    assert [sum(each) for each in shuffled.values()] == [3, 1]


def test_a_setting_overrides_the_preset():
    settings = SagcnSettings.parse({"preset": "paper", "layers": "6"})
    assert (settings.layers, settings.negatives, settings.whole_graph) == (6, 1, False)


@pytest.mark.parametrize("model", ["sagcn", "lightgcn-lda"])
def test_with_no_text_it_is_lightgcn_and_the_papers_form_is_refused(model):
    ours, lightgcn = (
        whyrec.fit(REVIEWS, model=name, settings={"dimensions": 8}) for name in (model, "lightgcn")
    )
    assert ours.recommend("a").to_dict() == lightgcn.recommend("a").to_dict()
    with pytest.raises(whyrec.InputError, match="No review has text"):
        whyrec.fit(REVIEWS, model=model, settings={"preset": "paper"})


@pytest.mark.parametrize("by_sentiment", [False, True])
def test_each_aspects_reason_is_the_product_of_its_own_blocks(shop, by_sentiment):
    settings = {"epochs": 5, "patience": 0, "dimensions": 4, "by_sentiment": by_sentiment}
    fitted = whyrec.fit(shop[0], model="sagcn", settings=settings)
    [best] = fitted.recommend(SAMPLE_USER, k=1)
    arrays, blocks = fitted.model.arrays, fitted.model.notes["blocks"]
    user = arrays["users"][fitted.users.index(SAMPLE_USER)]
    products = (user * arrays["items"][fitted.catalogue.place(best.item)]).reshape(-1, 4).sum(1)
    reasons = [reason for reason in best.reasons if reason.kind == "aspect"]
    assert reasons
    for reason in reasons:
        own = [block in (reason.aspect, f"{reason.aspect} (complaints)") for block in blocks]
        assert reason.contribution == pytest.approx(products[own].sum(), rel=1e-4)


def test_lda_puts_reviews_on_one_subject_in_one_graph():
    texts = ["guitar strings pedal amplifier " * 5, "tent stove sleeping lantern " * 5] * 10
    reviews = pl.DataFrame(
        {"user": "a", "item": [f"{n:02}" for n in range(21)], "text": [*texts, None]}
    )
    graphs = LightGcnLda.graphs(prepare(reviews), ManyGraphSettings(preset="paper", graphs=2), 0)
    assert sorted(graph.weights.tolist() for graph in graphs) == [
        [0, 1] * 10 + [0],
        [1, 0] * 10 + [0],
    ]
