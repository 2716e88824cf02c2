import polars as pl

from whyrec.data import read_corpus, write_table
from whyrec.demo import SAMPLE_USER, exports, shop

REVIEWS, ITEMS = shop()


def test_the_shop_is_seeded():
    assert shop()[0].equals(REVIEWS)
    assert not shop(seed=1)[0].equals(REVIEWS)


def test_the_shop_reads_cleanly():
    report = read_corpus(REVIEWS, items=ITEMS).report
    assert (report["users"], report["items"]) == (300, 60)
    assert report["reviews"] == report["with_text"] == REVIEWS.height > 2000
    assert report["attributes"] == ["brand", "category", "tags", "price"]
    assert min(report["stars"].values()) > 0


def test_reviews_are_finished_and_rarely_repeat_a_sentence_about_an_item():
    assert not (REVIEWS["title"] + REVIEWS["text"]).str.contains("[<>{}|]").any()
    sentences = REVIEWS.select("item", pl.col("text").str.extract_all(r"\w[^.]+")).explode("text")
    assert sentences.n_unique() > 0.85 * sentences.height


def test_the_sample_user_has_a_taste():
    texts = REVIEWS.filter(user=SAMPLE_USER)["text"]
    assert texts.str.contains("weight|light").sum() >= len(texts) / 2 >= 3


def test_the_exports_read_cleanly_as_a_set(tmp_path):
    for name, table in exports()._asdict().items():
        write_table(table, tmp_path / f"{name}.csv")
    corpus = read_corpus(tmp_path)
    report = corpus.report
    assert report["events"].keys() == {"purchase", "cart", "view"}
    assert min(report["variants"], report["not_on_sale"], report["guest_events"]) > 0
    assert (report["hidden_attributes"], corpus.cancelled.is_empty()) == (["cost"], False)
    assert corpus.items["image"].null_count() == 0
    written = corpus.reviews["user"].value_counts()
    assert (written["count"] > 1).sum() < 0.25 * report["users"]
    bought = corpus.events.filter(user=SAMPLE_USER, event="purchase")
    assert bought["item"].is_duplicated().any()
