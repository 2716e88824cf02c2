from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import torch

import whyrec
from benchmarks.askat_plain import PlainAskat
from whyrec.models.askat.attention import personal_views, shared_weights
from whyrec.models.askat.graph import LIKES, EntityOpinions, GraphBuilder
from whyrec.models.askat.learner import AttentionLearner
from whyrec.models.askat.settings import AskatSettings, KgatSettings
from whyrec.models.training.backends import Backend, CompiledBackend
from whyrec.ranking.sampling import Sampler
from whyrec.recommender.fitting import prepare

ACTORS = ["Tim Robbins", "Meryl Streep", "Denzel Washington", "Cate Blanchett"]
GENRES = ["Thriller", "Comedy", "Western", "Musical"]
FILMS = pl.DataFrame(
    [(f"{actor} {genre} {n}", actor, genre) for actor in ACTORS for genre in GENRES for n in "12"],
    ["item", "actor", "genre"],
    orient="row",
)
SEEN = ["Tim Robbins Thriller 1", "Meryl Streep Thriller 1", "Tim Robbins Comedy 1"]
THAT_ACTORS_THRILLER = "Tim Robbins Thriller 2"
QUICK = {"epochs": 3, "patience": 0}


def cinema():
    """Synthetic viewers who each keep to one actor or genre, and Ann of the paper's Figure 1."""
    rng, rows = np.random.default_rng(0), [("ann", film) for film in SEEN]
    for viewer in range(96):
        taste = (ACTORS + GENRES)[viewer % 8]
        films = FILMS["item"].filter(FILMS["item"].str.contains(taste)).to_list()
        rows += [(f"viewer {viewer}", str(film)) for film in rng.choice(films, 2, replace=False)]
    said = [
        ("ann", SEEN[0], "Robbins", 1),
        ("ann", SEEN[0], "thrillers", -1),
        ("ann", SEEN[1], "thriller", -1),
        ("ann", SEEN[2], "popcorn", 1),
        (*rows[3], "Tim", -1),
    ]
    return {
        "reviews": pl.DataFrame(rows, ["user", "item"], orient="row").with_columns(rating=4),
        "items": FILMS,
        "show": ["actor", "genre"],
        "mentions": pl.DataFrame(said, ["user", "item", "term", "sentiment"], orient="row"),
    }


def graph_of(data, settings):
    return GraphBuilder(data, settings).graph(np.ones(len(data.entry_rows), bool))


def assert_same_as_plain(data, graph, settings, backend, spread=4):
    rng = np.random.default_rng(0)
    ours = AttentionLearner(graph, settings, backend, rng)
    with torch.no_grad():
        ours.nodes *= spread  # so that attention is far from even
    ours.refresh()
    plain = PlainAskat(ours, settings)
    vectors = np.concatenate(ours.vectors())
    np.testing.assert_allclose(vectors, plain.vectors().detach()[: len(vectors)], atol=2e-5)

    batch = next(Sampler(data.histories).epoch(128, 1, rng))
    expected = torch.autograd.grad(plain.ranking_loss(batch), [plain.nodes, *plain.weights])
    torch.testing.assert_close(ours.gradients(batch), list(expected), atol=1e-5, rtol=1e-3)

    triples = ours.transr.draw(200, rng)
    found = torch.autograd.grad(ours.transr.loss(*triples), ours.transr.parameters)
    parameters = plain.nodes, plain.shifts, plain.projections
    expected = torch.autograd.grad(plain.graph_loss(*triples), parameters)
    torch.testing.assert_close(found, expected, atol=1e-5, rtol=1e-3)


@pytest.mark.parametrize("backend", [CompiledBackend(), Backend()], ids=["cpu", "cuda's"])
@pytest.mark.parametrize(
    "settings",
    [
        KgatSettings(preset="paper"),
        AskatSettings(preset="paper", l2=0.1, alpha=0.9),
        AskatSettings(preset="paper", layers=1),
        AskatSettings(preset="paper", activation="every"),
        AskatSettings(preset="paper", aggregator="graphsage", removal=False),
        AskatSettings(preset="paper", aggregator="bi-interaction", layers=4, alpha=0.1),
    ],
)
def test_vectors_and_gradients_equal_the_plain_versions(backend, settings):
    data = prepare(**cinema())
    assert_same_as_plain(data, graph_of(data, settings), settings, backend)


def test_a_view_whose_neighbours_are_all_removed_gives_no_nan():
    data, settings = prepare(**cinema()), AskatSettings(preset="paper")
    graph = graph_of(data, settings)
    user, item = graph.opinions.users[0], graph.opinions.items[0]
    tails = np.unique(graph.tails[graph.heads == item])
    columns = (np.full(len(tails), value) for value in (user, item, tails, -1))
    assert_same_as_plain(
        data, replace(graph, opinions=EntityOpinions(*columns)), settings, CompiledBackend()
    )


def personal_weights(graph, logits):
    shared = shared_weights(graph, logits, 0.7)
    views = personal_views(graph, shared, 0.7, removal=True)
    return shared.toarray(), (views.reuse @ shared + views.corrections).toarray()


@pytest.mark.parametrize("pull", [0, 40])
def test_a_disliked_node_gets_no_weight_however_strongly_it_pulls(pull):
    graph = graph_of(prepare(**cinema()), AskatSettings())
    thriller = graph.node_count - len(graph.labels) + graph.labels.index("Thriller (genre)")
    _, weights = personal_weights(graph, np.float32(pull) * (graph.tails == thriller))
    np.testing.assert_allclose(weights[:2, thriller], 0, atol=1e-12)
    np.testing.assert_allclose(weights.sum(axis=1), 1)


@pytest.mark.parametrize("removal", [True, False])
def test_with_one_layer_a_disliked_node_reaches_its_user_only_without_removal(removal):
    settings = AskatSettings(preset="paper", layers=1, removal=removal)
    graph = graph_of(prepare(**cinema()), settings)
    thriller = graph.node_count - len(graph.labels) + graph.labels.index("Thriller (genre)")
    learner = AttentionLearner(graph, settings, Backend(), np.random.default_rng(0))
    ann = learner.vectors()[0][0]
    with torch.no_grad():
        learner.nodes[thriller] += 1
    assert np.allclose(learner.vectors()[0][0], ann, atol=1e-6) == removal


def test_one_users_opinions_leave_anothers_weights_alone():
    given = cinema()
    without_ann = given | {"mentions": given["mentions"].filter(pl.col("user") != "ann")}
    found = []
    for inputs in (given, without_ann):
        graph = graph_of(prepare(**inputs), AskatSettings())
        shared, personal = personal_weights(graph, np.sin(graph.heads + 2.0 * graph.tails))
        found.append((shared[1:], personal[-1]))  # Ann is user 0
    for with_ann, without in zip(*found, strict=True):
        np.testing.assert_array_equal(with_ann, without)


@pytest.mark.parametrize("seed", range(3))
def test_figure_1_removal_lowers_the_praised_actors_thriller(seed):
    def standing(removal):
        settings = {"removal": removal, "epochs": 30, "patience": 0}
        fitted = whyrec.fit(**cinema(), model="askat", settings=settings, seed=seed)
        listed = fitted.recommend("ann", k=100)
        ranks = [found.rank for found in listed if "Thriller" in found.item]
        return next(found for found in listed if found.item == THAT_ACTORS_THRILLER), sum(ranks)

    (removed, thrillers_removed), (kept, thrillers_kept) = standing(True), standing(False)
    assert removed.score < kept.score - 0.05
    assert removed.rank >= kept.rank
    assert thrillers_removed > thrillers_kept
    [penalty] = [reason for reason in removed.reasons if reason.kind == "wanted_attribute"]
    assert "Thriller" in penalty.text
    assert penalty.contribution == pytest.approx(-0.2 * np.log(4) / np.log(32))
    assert sum(reason.contribution for reason in removed.reasons) == pytest.approx(
        removed.score, abs=1e-5
    )


def test_reasons_name_the_praised_path_and_what_was_left_out(tmp_path):
    whyrec.fit(**cinema(), model="askat").save(tmp_path)
    fitted = whyrec.load(tmp_path)

    def paths(item, **more):
        reasons = fitted.explain("ann", item, **more).reasons
        return [(r.kind, r.text) for r in reasons if r.kind in ("path", "link")]

    (_, praised), (_, left_out) = paths(THAT_ACTORS_THRILLER)
    assert all(words in praised for words in ("praised", "Robbins", SEEN[0], "Tim Robbins (actor)"))
    assert all(words in left_out for words in ("Thriller (genre)", "left out"))
    [(kind, shared)] = paths("Cate Blanchett Comedy 1")
    assert (kind, "Comedy (genre)" in shared, SEEN[2] in shared) == ("link", True, True)
    assert paths("Cate Blanchett Western 1") == []
    # An edited history is folded in, so its opinions must not be given as reasons.
    assert [kind for kind, _ in paths(THAT_ACTORS_THRILLER, disliked=[SEEN[0]])] == ["link"]


def reasons_of(fitted):
    found = fitted.explain("ann", THAT_ACTORS_THRILLER)
    assert sum(r.contribution for r in found.reasons) == pytest.approx(found.score, abs=1e-5)
    return " ".join(reason.text for reason in found.reasons)


def test_a_private_attribute_is_in_the_graph_and_is_never_named(run, tmp_path):
    given = cinema() | {"items": FILMS.rename({"genre": "factory"}), "show": ["actor"]}
    fitted = whyrec.fit(**given, model="askat", settings=QUICK)
    assert fitted.model.notes["entities"] == 8
    assert "(actor)" in reasons_of(fitted)
    assert "factory" not in reasons_of(fitted)
    assert b"factory" not in fitted.model.arrays["label_bytes"].tobytes()

    for name in ("reviews", "items", "mentions"):
        given[name].write_csv(tmp_path / f"{name}.csv")
    files = [f"--{name}={tmp_path / name}.csv" for name in ("items", "mentions")]
    links = run("links", tmp_path / "reviews.csv", *files, "--show=actor", "--json").stdout
    assert ("Tim Robbins" in links, "Thriller" in links) == (True, False)


def test_a_format_1_model_keeps_its_scores_and_names_only_what_is_public():
    fitted = whyrec.fit(**cinema(), model="askat", settings=QUICK)
    model, histories = fitted.model, fitted.data.histories
    arrays = {name: array for name, array in model.arrays.items() if name != "labels_are_public"}
    stored = type(model)(model.settings, arrays, model.notes)
    upgraded = stored.from_format_1(replace(fitted.data.corpus, public_attributes=("actor",)))
    ann, film = histories.take(np.array([0])), fitted.data.item_ids.index_of(THAT_ACTORS_THRILLER)
    for each, names in ((stored, set()), (upgraded, {"Tim Robbins (actor)"})):
        np.testing.assert_array_equal(each.score(histories), model.score(histories))
        parts, values = each.contributions(ann, np.array([film]))
        assert values.sum() == pytest.approx(model.score(ann)[0, film], abs=1e-5)
        assert {part.attribute for part in [*parts, *each.remarks(ann, film)]} - {None} == names


@pytest.mark.parametrize("with_reviews", [True, False])
def test_it_learns_from_purchases_and_serves_a_user_who_only_looked(with_reviews):
    given = cinema()
    events = given["reviews"].select("user", "item", event=pl.lit("purchase"))
    events.extend(pl.DataFrame({"user": ["abe"], "item": SEEN[0], "event": "view"}))
    reviews = given["reviews"][:4]
    given |= {"reviews": reviews} if with_reviews else {"reviews": None, "mentions": None}
    fitted = whyrec.fit(**given, interactions=events, model="askat", settings=QUICK)
    assert ("praised" in reasons_of(fitted)) == with_reviews
    assert len(fitted.recommend("abe")) == 10


def test_an_entity_is_never_both_praised_and_left_out():
    given = cinema()
    pans_him_too = given["mentions"][:1].with_columns(item=pl.lit(SEEN[2]), sentiment=-1)
    given["mentions"] = pl.concat([given["mentions"], pans_him_too], how="vertical_relaxed")
    reasons = whyrec.fit(**given, model="askat").explain("ann", "Tim Robbins Western 1").reasons
    assert "path" not in [reason.kind for reason in reasons]


def test_a_graph_file_with_names_gives_the_same_opinions_as_an_items_file():
    ids = {name: f"m.{number}" for number, name in enumerate(ACTORS + GENRES)}
    triples = [(ids[actor], "acts_in", film) for film, actor, _ in FILMS.rows()]
    triples += [(film, "genre", ids[genre]) for film, _, genre in FILMS.rows()]
    files = {
        "items": None,
        "show": None,
        "graph": pl.DataFrame(triples, ["head", "relation", "tail"], orient="row"),
        "entity_names": pl.DataFrame({"entity": list(ids.values()), "name": list(ids)}),
    }
    for inputs in (cinema(), cinema() | files):
        graph = graph_of(prepare(**inputs), AskatSettings())
        first = graph.node_count - len(graph.labels)
        names = [graph.labels[entity - first].split()[0] for entity in graph.opinions.entities]
        verdicts = sorted(zip(names, graph.opinions.sentiments.tolist(), strict=True))
        assert verdicts == [("Thriller", -1), ("Thriller", -1), ("Tim", -1), ("Tim", 1)]
        assert np.count_nonzero(graph.relations == LIKES) == 1


def test_reviews_alone_make_a_graph_and_set_aside_rows_add_nothing_to_it(shop):
    data = prepare(shop[0])
    builder = GraphBuilder(data, AskatSettings())
    whole = builder.graph(np.ones(len(data.entry_rows), bool))
    assert whole.labels
    assert all(label.endswith("(review topic)") for label in whole.labels)
    assert set(whole.opinions.sentiments) == {-1, 1}

    part = builder.graph(data.histories.items != 0)
    assert data.user_count in whole.heads
    assert data.user_count not in {*part.heads, *part.opinions.items}


def test_with_neither_graph_nor_text_it_learns_from_the_interactions():
    fitted = whyrec.fit(cinema()["reviews"], model="askat")
    assert (fitted.model.notes["entities"], len(fitted.recommend("ann"))) == (0, 10)
