"""The reviews are synthetic, and come with their mentions, so that the tagger plays no part."""

import re
from datetime import datetime

import polars as pl
import pytest

import whyrec
from whyrec.explain.overview import describe_aspects

ASPECTS = {"battery": "battery", "batteries": "battery", "battery life": "battery"}
ASPECTS |= {
    "microphone": "sound",
    "sound": "sound",
    "klang": "sound",
    "story": "story",
    "plot": "story",
}


def shop(*reviews, items=None, language="en"):
    """Each review is an item, stars and sentences, with {term} and +praise+ or ~complaint~."""
    rows, mentions = [], []
    for number, (item, rating, *sentences) in enumerate(reviews):
        about = {"user": f"u{number}", "item": item}
        plain = [re.sub(r"[{}+~]", "", sentence) for sentence in sentences]
        time = datetime(2024, 1 + number % 12, 15, 12)
        rows.append(about | {"rating": rating, "time": time, "text": " ".join(plain)})
        for marked, quote in zip(sentences, plain, strict=True):
            term = next(iter(re.findall(r"{(.*)}", marked)), None)
            side, opinion = re.search(r"([+~])(.*)\1", marked).groups()
            start, opinion_start = quote.index(term) if term else None, quote.index(opinion)
            mentions.append(
                about
                | {"quote": quote, "term": term, "aspect": ASPECTS.get((term or "").lower())}
                | {"sentiment": 1 if side == "+" else -1, "confidence": 0.95, "relevance": 1.0}
                | {"start": start, "end": term and start + len(term)}
                | {"opinion_start": opinion_start, "opinion_end": opinion_start + len(opinion)}
                | {"language": "de" if "Klang" in quote else language}
            )
    tables = pl.DataFrame(rows), pl.DataFrame(mentions, infer_schema_length=None)
    return whyrec.fit(tables[0], mentions=tables[1], items=items, model="popular")


RADIO = [
    *[
        ("radio", 5, f"+Great+ {{sound}} in the {room}.")
        for room in ["hall", "attic", "shed", "car", "van"]
    ],
    *[("radio", 5, f"The {{dial}} is +smooth+ on {band}.") for band in ("FM", "AM", "all bands")],
    *[("radio", 5, f"A +lovely+ {{handle}} for {use}.") for use in ("trips", "work", "camping")],
    ("radio", 2, "The {battery} ~drains overnight~.", "Its {battery} is ~useless~ by noon."),
    ("radio", 1, "My {batteries} ~drain overnight~, call 415 555 0132."),
    ("radio", 3, "It ~fell apart~ when I dropped it."),
]


@pytest.fixture
def radio():
    return shop(*RADIO, ("other", 4, "+Good+ {sound}."))


def test_a_point_has_reviewers_words_and_counts_each_review_once(radio):
    points = [(p.label, p.praise, p.complaints) for p in radio.item("radio").points]
    assert points[:2] == [("Great sound", 5, 0), ("Battery drains overnight", 0, 2)]
    assert ("Fell apart", 0, 1) in points


def test_the_main_fault_is_on_the_card_and_does_not_open_a_good_products_summary(radio):
    [card] = radio.recommend(only=["radio"])
    assert [p.label for p in card.points if p.main_fault] == ["Battery drains overnight"]
    profile = radio.item("radio", sentences=2)
    assert profile.summary == [profile.pros[0].text, profile.cons[0].text]


def test_a_withheld_sentence_counts_and_is_shown_nowhere(radio):
    page = radio.quotes("radio", aspect="battery", sentiment=-1)
    assert (page.reviews, page.withheld, page.total) == (2, 1, 2)
    mentions = radio.live.mentions_of(radio.catalogue.ids)
    described = describe_aspects(radio.aspects, mentions, radio.opinions.moderator)
    shown = [page, radio.item("radio", sentences=9), radio.recommend(), described]
    assert "555" not in repr([*shown, radio.quotes(aspect="battery")])


def test_blocking_and_hiding_reach_labels_at_once(radio):
    radio.item("radio")
    radio.block_words("dial")
    for quote in radio.quotes("radio", aspect="battery"):
        radio.hide_quote(quote.review_id, quote.text)
    profile = radio.item("radio")
    assert not re.search("dial|drain", repr(profile), re.IGNORECASE)
    assert [(p.label, p.complaints) for p in profile.points if p.main_fault] == [("Battery", 2)]


def test_pages_hold_every_sentence_behind_each_point_once(radio):
    for point in radio.item("radio").points:
        pages = [radio.quotes("radio", point=point, k=2, offset=offset) for offset in (0, 2, 4)]
        texts = [quote.text for page in pages for quote in page]
        assert len(set(texts)) == len(texts) == pages[0].total
        assert pages[0].reviews == point.praise + point.complaints
    assert radio.quotes("radio", aspect="dial").total == 3


def test_a_period_includes_its_last_day(radio):
    period = {"since": "2024-04-01", "until": "2024-05-15"}
    assert sorted(q.date for q in radio.quotes("radio", **period)) == ["2024-04-15", "2024-05-15"]
    profile = radio.item("radio", **period)
    assert (profile.reviews, [point.praise for point in profile.points]) == (2, [2])


@pytest.mark.parametrize(
    "wrong", [{"since": "March"}, {"sentiment": 0}, {"aspect": "wings"}, {"k": 0}]
)
def test_a_wrong_request_for_quotes_is_refused(radio, wrong):
    with pytest.raises(whyrec.InputError):
        radio.quotes("radio", **wrong)


def test_every_count_agrees_after_a_deletion_and_a_new_product(radio):
    radio.overview()
    radio.delete_user("u0")
    radio.add_reviews({"user": "new", "item": "new", "rating": 1, "text": "The sound is terrible."})
    [sound] = [each for each in radio.overview().aspects if each.aspect == "sound"]
    mentions = radio.live.mentions_of(radio.catalogue.ids)
    [listed] = describe_aspects(["sound"], mentions, radio.opinions.moderator)
    paged = [radio.quotes(aspect="sound", sentiment=side).reviews for side in (1, -1)]
    assert [sound.praise, sound.complaints] == [listed["praise"], listed["complaints"]] == paged
    assert paged == [5, 1]
    assert [p.praise for p in radio.item("radio").points if p.aspect == "sound"] == [4]


def test_a_label_takes_no_side_where_reviewers_disagree_and_keeps_a_negation():
    model = shop(
        *[("x", 4, f"+Great+ {{sound}} {n}.") for n in ("indoors", "outdoors")],
        *[("x", 2, f"~Tinny~ {{sound}} {n}.") for n in ("up close", "far off")],
        ("x", 2, "The {lid} is not ~tight~."),
    )
    assert [point.label for point in model.item("x").points] == ["Sound", "Lid is not tight"]


def test_quotes_come_in_the_readers_language_where_there_are_any():
    model = shop(
        ("x", 5, "The {sound} is +rich+ and fills the whole room."),
        ("x", 5, "Der {Klang} ist +toll+."),
    )
    first = [model.quotes("x", aspect="sound", language=tag)[0].language for tag in ("de-AT", "en")]
    assert first == ["de", "en"]


def test_much_praise_steers_further_than_a_few_remarks():
    model = shop(
        *[("epic", 5, "A +moving+ {story}.")] * 45,
        *[("epic", 3, "A ~slow~ {plot}.")] * 10,
        *[("puzzle", 5, "A +neat+ {story}.")] * 7,
        *[("puzzle", 5, "+Good+ {sound}.")] * 48,
    )
    for name in ("story", "Plot"):
        cards = model.recommend(cares_about=[name])
        lift = {c.item: r.contribution for c in cards for r in c.reasons if r.kind == "cares_about"}
        assert lift["epic"] > 1.5 * lift["puzzle"] > 0


def test_a_term_that_only_resembles_an_aspect_is_its_own_heading():
    model = shop(*[("x", 5, f"The {{microphone}} is +great+ {n}.") for n in ("indoors", "outside")])
    [point] = model.item("x").points
    assert (point.aspect, [quote.aspect for quote in point.quotes]) == (None, ["microphone"])


def test_a_term_that_the_opinion_is_not_about_counts_and_is_not_quoted():
    model = shop(
        ("x", 5, "It works +great+ with my old {cable}."),
        *[("x", 5, f"The {{cable}} is +nice+ {use}.") for use in ("indoors", "and long")],
    )
    [point] = model.item("x").points
    assert point.praise == 3
    assert all(quote.text.startswith("The cable") for quote in point.quotes)


def test_the_products_own_noun_is_one_point_on_the_whole():
    model = shop(
        *[("x", 5, f"This {{kettle}} is +great+ for {use}.") for use in ("tea", "soup", "rice")],
        ("x", 1, "A ~terrible~ {product}."),
        ("x", 1, "It is ~junk~."),
    )
    points = [(p.label, p.praise, p.complaints) for p in model.item("x").points]
    assert points == [("Kettle overall", 3, 2)]


def test_a_headline_praises_a_part_and_neither_a_verb_nor_a_maker():
    sentences = "It {holds} +well+.", "I +love+ my new {Zorbo}.", "The {lid} is +great+."
    [card] = shop(*[("x", 5, *sentences)] * 4).recommend()
    assert card.headline == "4 reviewers praise its lid."


@pytest.mark.parametrize(
    "misread",
    ["The +waterproof+ {lining} leaks.", "I hoped that the {lining} would be +great+."],
)
def test_praise_that_its_own_words_belie_is_not_quoted(misread):
    profile = shop(("x", None, misread), ("x", 5, "The {hood} is +great+.")).item("x")
    assert [quote.text for quote in profile.pros] == ["The hood is great."]


def test_a_card_quotes_only_outright_verdicts_and_a_page_the_others_too():
    oblique = "The {battery} +saw me through the night+."
    model = shop(*[("x", 5, oblique)] * 2, *[("x", 5, "The {sound} is +great+.")] * 2)
    assert [quote.aspect for quote in model.recommend()[0].quotes] == ["sound"]
    assert {quote.aspect for quote in model.item("x").pros} == {"sound", "battery"}


def test_a_main_fault_is_quoted_though_none_of_its_complaints_is_outright():
    rooms = ["hall", "attic", "shed", "car", "van"]
    model = shop(*[("tent", 4, f"The {{roof}} ~sags~ like my {room}.") for room in rooms])
    [fault] = [point for point in model.recommend()[0].points if point.main_fault]
    assert [quote.sentiment for quote in fault.quotes] == [-1]
