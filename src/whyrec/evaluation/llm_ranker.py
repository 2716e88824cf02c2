"""An LLM as the recommender: the LLM* baseline of SAGCN (Liu et al., section 4.3)."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import partial

import polars as pl

from whyrec.data.messages import counted, warn
from whyrec.errors import InputError
from whyrec.evaluation.entrants import Case, Scorer
from whyrec.models.training_data import TrainingData
from whyrec.text.cache import content_hash
from whyrec.text.llm import Llm
from whyrec.text.llm.claims import json_list
from whyrec.text.llm.prompts import json_object
from whyrec.text.llm.replies import UnusableReplyError
from whyrec.text.llm.survey import Prompt, Survey, check_cost

LATEST_ITEMS = 50
TITLE_CHARACTERS = 200
MOST_CANDIDATES = 100
_RATED = re.compile(r"item id:\s*(\d{1,3})\W*rating[\s:*]*(\d(?:\.\d+)?)(?!\d)", re.IGNORECASE)
_TASK = (
    "A customer has bought these products, and rated some from 1 (lowest) to 5 (highest):\n"
    "{history}\n\nHow will the customer rate each of these candidates, from 1 to 5?\n{candidates}"
)
_ANSWER_FORMS = {
    "json": 'Answer in JSON: {"ratings": [{"id": <item id>, "rating": <number>}]}',
    "paper": "Only output a line for each: <title> (item id: <id>) - Rating: <number> stars",
}


def llm_ranker(llm: Llm, label: str = "llm") -> Scorer:
    """An entrant for `evaluate(..., negatives=9)`. It sends titles and ratings, and no reviews."""
    return Scorer(label, partial(_rate, llm))


def _rate(llm: Llm, train: TrainingData, cases: Sequence[Case]) -> list[list[float]]:
    count = len(cases[0].items)
    if count > MOST_CANDIDATES:
        raise InputError(f"An LLM can rank at most {MOST_CANDIDATES - 1} --negatives.")
    questions = _questions(train, cases)
    survey = Survey(llm, _prompt(llm.prompts, count), {content_hash(q): q for q in questions})
    check_cost(llm, survey.cost())
    survey.run("Asking the LLM to rank")

    answers = [dict(survey.answers.get(content_hash(question), [])) for question in questions]
    scores = [[rated.get(n, math.nan) for n in range(1, count + 1)] for rated in answers]
    if failed := sum(not rated for rated in answers):
        warn(
            f"The LLM failed for {failed:,} of {counted(len(cases), 'user')} "
            f"({min(survey.failures.values())}). Their candidates stay in a random order."
        )
    if unrated := sum(count - len(rated) for rated in answers if rated):
        warn(f"The LLM left {counted(unrated, 'candidate')} unrated, which come last.")
    return scores


def _questions(train: TrainingData, cases: Sequence[Case]) -> list[str]:
    titled = train.corpus.items.select("item", "title").drop_nulls()
    if titled.is_empty():
        raise InputError("An LLM ranks items by their titles. Give them with --items.")
    titles: Mapping[str, str] = dict(titled.iter_rows())

    def title(item: str) -> str:
        return " ".join(titles.get(item, item).split())[:TITLE_CHARACTERS]

    rows = train.corpus.pairs.filter(pl.col("user").is_in([case.user for case in cases]))
    histories = rows.sort("time", maintain_order=True).select("user", "item", "rating")
    by_user = histories.rows_by_key("user")
    return [
        _TASK.format(
            history="\n".join(
                f"- {title(item)}" + ("" if rating is None else f": {rating:.2g} stars")
                for item, rating in by_user.get(case.user, [])[-LATEST_ITEMS:]
            ),
            # Ids are places in the case, whose order is random. Ties keep that order.
            candidates="\n".join(
                f"- {title(item)} (item id: {n})" for n, item in enumerate(case.items, 1)
            ),
        )
        for case in cases
    ]


def _prompt(form: str, count: int) -> Prompt:
    def parse(reply: str) -> list[tuple[int, float]]:
        if form == "json":
            rows = [row for row in json_list(reply, "ratings") if isinstance(row, dict)]
            reply = "\n".join(f"item id: {r.get('id')} rating {r.get('rating')}" for r in rows)
        pairs = [(int(n), float(stars)) for n, stars in _RATED.findall(reply)]
        if not (valid := [(n, stars) for n, stars in pairs if 1 <= n <= count and 1 <= stars <= 5]):
            raise UnusableReplyError("the reply rates no candidate")
        return valid

    rating = json_object(id={"type": "integer"}, rating={"type": "number"})
    schema = json_object(ratings={"type": "array", "items": rating})
    return Prompt(
        lambda question: [f"{question}\n\n{_ANSWER_FORMS[form]}"],
        schema if form == "json" else None,
        64 * count + 64,
        parse,
    )
