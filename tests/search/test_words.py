import pytest

from whyrec.search.phrases import phrase_of


@pytest.mark.parametrize(
    ("text", "language", "negated", "plain"),
    [
        ("It doesn’t leak or drip, and stays warm", "en", {"leak", "drip"}, {"stays", "warm"}),
        ("not only light but cheap", "en", set(), {"light", "cheap"}),
        ("gluten-free bread", "en", {"gluten"}, {"free", "bread"}),
        ("Es tropft nicht, aber wackelt", "de", {"tropft"}, {"wackelt"}),
        ("lekt niet", "nl", {"lekt"}, set()),
        ("léger mais n'éclabousse pas", "fr", {"éclabousse"}, {"léger"}),
        ("ligero y sin ruido", "es", {"ruido"}, {"ligero"}),
        ("não vaza", "pt", {"vaza"}, set()),
    ],
)
def test_a_negator_reaches_its_own_clause(text, language, negated, plain):
    words = phrase_of(text, language).words
    assert {word.text for word in words if word.negated} == negated
    assert {word.text for word in words if not word.negated} == plain
