import pytest

from whyrec.text.aspects import common_aspects
from whyrec.text.glossary import aspect_label, english_terms
from whyrec.text.language import LANGUAGES, languages_of
from whyrec.text.vectors import embed


def test_languages_are_named_and_a_text_with_no_words_has_none():
    texts = ["Sehr gute Qualität", "Questo prodotto è ottimo", "👍 10/10", "", "line\nbreaks here"]
    assert languages_of(texts) == ["de", "it", None, None, "en"]


def test_short_english_is_english():
    texts = ["Runs small", "Great", "No zoom", "NICE TENT", "Zipper 👎", "Awful hinge, superb lid"]
    assert set(languages_of(texts)) == {"en"}


@pytest.mark.parametrize(
    "translation",
    [
        "Die Lieferung kam zu spät",
        "El envío llegó tarde",
        "La livraison était en retard",
        "De levering was te laat",
        "A entrega atrasou",
    ],
)
def test_a_sentence_lies_nearest_to_its_translation(translation):
    english = ["The delivery was late", "The screen is too dark", "It is too expensive"]
    assert (embed(english) @ embed([translation])[0]).argmax() == 0


def test_every_common_aspect_has_a_name_in_every_language():
    for language in LANGUAGES[1:]:
        for aspect in common_aspects():
            assert aspect_label(aspect.name, language) in english_terms(language), aspect.name
