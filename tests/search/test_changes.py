"""The index follows the shop, and survives in a folder."""

import zipfile
from pathlib import Path

import pytest

import whyrec
from whyrec.search.segment import FILES, Segment

POST = {"user": "late", "item": "anvil", "text": "The harmonica attachment is wonderful."}


def said(model, question="how is the harmonica?", item="anvil"):
    answer = model.ask(question, item=item)
    return [quote.text for quote in answer.quotes] if answer.answered else []


@pytest.fixture
def model(camping_folder):
    model = whyrec.load(camping_folder)
    assert model.recommend(need="harmonica").unmatched == ["harmonica"]
    return model


def test_another_process_sees_a_post_its_edit_and_its_deletion_at_once(model, camping_folder):
    writer = whyrec.load(camping_folder)
    writer.add_reviews([POST])
    assert said(model) == [POST["text"]]
    assert [card.item for card in model.recommend(need="harmonica")] == ["anvil"]
    writer.add_reviews([POST | {"text": "The harmonica attachment is dreadful."}])
    assert said(model) == ["The harmonica attachment is dreadful."]
    writer.delete_review("late", "anvil")
    assert said(model) == []
    assert model.recommend(need="harmonica").unmatched == ["harmonica"]


def test_many_changes_leave_few_segments_and_the_right_counts(model):
    for n in range(1, 12):
        model.add_reviews([POST | {"user": f"late{n}"}])
        assert model.ask("how is the harmonica?", item="anvil").reviews == n
    assert len(model._asking.reviews.segments) <= 4


def test_an_erased_customer_is_gone_at_once_and_from_the_folder_after_a_refit(
    model, camping_folder
):
    def stems():
        indexes = {path.parent for path in camping_folder.rglob(FILES[0])}
        files = [{name: (each / name).read_bytes() for name in FILES} for each in indexes]
        return {stem for each in files for stem in Segment.from_files(each).terms["stem"]}

    assert said(model, "does it come with nozzles?")
    model.delete_user("camper-anvil-2")
    assert "nozzle" not in str(model.ask("does it come with a bag?", item="anvil").to_dict())
    assert model.recommend(need="nozzles").unmatched == ["nozzles"]
    assert "nozzl" in stems()
    model.refit()
    assert "batteri" in stems()
    assert "nozzl" not in stems()


def test_moderation_holds_for_every_quote(model):
    unsafe = "The harmonica is wonderful, call (415) 555-0132."
    model.add_reviews([POST | {"text": unsafe}])
    assert "555" not in str(model.ask("how is the harmonica?", item="anvil").to_dict())
    assert "555" not in str(model.ask("which have a harmonica?").to_dict())
    assert "555" not in str(model.recommend(need="harmonica").to_dict())
    first = model.ask("does it leak?", item="sieve").quotes[0]
    model.hide_quote(first.review_id, first.text)
    assert first.text not in said(model, "does it leak?", "sieve")
    model.block_words("leaks")
    assert said(model, "does it leak?", "sieve") == []


def test_a_review_that_names_its_author_is_quoted_without_that_sentence():
    text = "Zebedee found the harmonica wonderful. The harmonica sounds great."
    rows = [{"user": "u1", "reviewer_name": "Zebedee Quill", "item": "anvil", "text": text}]
    rows += [{"user": f"u{n}", "item": "other", "text": "The lid is fine."} for n in range(4)]
    model = whyrec.fit(rows, model="popular")
    assert said(model, "how is the harmonica?", "anvil") == ["The harmonica sounds great."]
    assert "Zebedee" not in str(model.recommend(need="harmonica").to_dict())


def test_changes_to_products_count_at_once(model):
    model.update_items([{"item": "roar", "description": "It has a harmonica."}])
    assert [card.item for card in model.recommend(need="harmonica")] == ["roar"]
    model.update_items([{"item": "sieve", "available": False}])
    assert model.ask("which tents leak?").products == []


def test_a_product_posted_since_the_fit_can_be_asked_about(model):
    model.update_items([{"item": "novel", "title": "Novel"}])
    model.add_reviews([POST | {"item": "novel"}])
    assert said(model, item="novel") == [POST["text"]]
    assert [product.item for product in model.ask("which have a harmonica?").products] == ["novel"]


def test_a_saved_model_answers_as_it_did_without_indexing_again(camping, model, monkeypatch):
    monkeypatch.delattr("whyrec.query.asking.index_reviews")
    loaded = whyrec.load(model.live.journal.folder)
    assert loaded.ask("does it leak?", item="sieve") == camping.ask("does it leak?", item="sieve")


def test_a_folder_of_the_last_release_can_be_asked(tmp_path):
    with zipfile.ZipFile(Path(__file__).parents[1] / "store" / "format-1.zip") as archive:
        archive.extractall(tmp_path)
    model = whyrec.load(next(tmp_path.rglob("journal.sqlite")).parent)
    answer = model.ask("which have a good price?")
    assert answer.answered
    assert answer.quotes
