"""Write the shipped tokenizer: MiniLM's, taught some emoji. ``python -m training.vocabulary``."""

from tokenizers import Regex, Tokenizer, normalizers

from training.student import BASE
from whyrec.text.tokens import ASSETS

# The vocabulary has no emoji, so those with a clear meaning are read as a word.
READ_AS = {
    "[👍👌💯😍🥰😊😀😃😄😁🙂😋🤩👏❤💖💕🔥✅]+": " great ",
    "[👎😡😠🤬😞😢😖😤🤮🤢💩🙁☹❌]+": " terrible ",
    "[‘’´`]": "'",
}


def main() -> None:
    tokenizer = Tokenizer.from_pretrained(BASE)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    replacements = [normalizers.Replace(Regex(found), word) for found, word in READ_AS.items()]
    tokenizer.normalizer = normalizers.Sequence([*replacements, tokenizer.normalizer])
    tokenizer.save(str(ASSETS / "tokenizer.json"), pretty=False)


if __name__ == "__main__":
    main()
