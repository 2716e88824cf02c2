from whyrec.text.summary import central_rows
from whyrec.text.vectors import embed

SOUND = ["The sound is rich.", "A warm, rich sound.", "Its sound is warm."]
DELIVERY = ["Delivery was late.", "The delivery came late.", "Late shipping and delivery."]


def summarise(sentences, count):
    return [sentences[row] for row in central_rows(embed(sentences), count)]


def test_a_summary_covers_each_subject_once_in_order():
    first, second = summarise(SOUND + DELIVERY, 2)
    assert first in SOUND
    assert second in DELIVERY


def test_a_short_or_repetitive_text_gives_what_it_has():
    assert summarise(SOUND, 5) == SOUND
    assert summarise([], 3) == []
    assert summarise(["Good."] * 6, 3) == ["Good."]
