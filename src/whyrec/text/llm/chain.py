"""Prompt 1 on a sample, the merging of its names, then Prompt 2."""

import heapq
from collections import Counter
from collections.abc import Mapping, Sequence

import polars as pl

from whyrec.data.corpus import conform
from whyrec.data.messages import counted, warn
from whyrec.errors import EndpointError
from whyrec.text.aspects import Aspect, common_aspects
from whyrec.text.cache import content_hash
from whyrec.text.discovery import DEFAULT_COUNT
from whyrec.text.features import learn_features
from whyrec.text.llm import prompts
from whyrec.text.llm.claims import Span, verified
from whyrec.text.llm.merging import merge_names
from whyrec.text.llm.settings import DEFAULT_SAMPLE, SMALLEST_BUDGET, LlmSettings
from whyrec.text.llm.survey import Survey, check_cost
from whyrec.text.sentences import plain_text
from whyrec.text.spans import SPAN_SCHEMA, tag_reviews

ROWS_SHOWN = 5


def run_chain(
    llm: LlmSettings, reviews: pl.DataFrame, wanted: Sequence[Aspect] | None
) -> pl.DataFrame:
    plain = [plain_text(*review) for review in reviews.select("title", "text").iter_rows()]
    keys = [content_hash(text) for text in plain]
    texts = {key: text for key, text in zip(keys, plain, strict=True) if text.strip()}
    if not texts:
        return SPAN_SCHEMA.to_frame()
    rows = pl.DataFrame({"key": keys}).with_row_index("row")
    asked = _sample(texts, llm.budget or len(texts))

    aspects, survey = _prepare(llm, texts, asked, wanted)
    survey.run("Asking the LLM about each review")
    failed = rows.filter(pl.col("key").is_in(list(survey.failures)))
    if len(failed):
        _report_failures(
            llm, reviews["review"].gather(failed["row"]), survey.failures[failed["key"][0]]
        )

    dropped: Counter[str] = Counter()
    labels = {
        key: verified(survey.answers[key], texts[key], aspects, dropped)
        for key in asked
        if key in survey.answers
    }
    if dropped:
        kept = sum(map(len, labels.values()))
        causes = ", ".join(f"{count:,} with {cause}" for cause, count in dropped.most_common())
        warn(f"Kept {counted(kept, 'mention')} from the LLM, and dropped {causes}.")
    if rest := [key for key in texts if key not in asked]:
        labels |= _label_the_rest(llm, texts, labels, aspects, rest)

    found = pl.DataFrame(
        [(key, *span) for key, spans in labels.items() for span in spans],
        {"key": pl.String} | {name: SPAN_SCHEMA[name] for name in Span._fields},
        orient="row",
    )
    spans = conform(rows.join(found, on="key", maintain_order="left_right"), SPAN_SCHEMA)
    if len(failed):
        tagged = _tagged(reviews, failed["row"], wanted or [Aspect(name) for name in aspects])
        spans = pl.concat([spans, tagged]).sort("row", maintain_order=True)
    return spans


def _sample(texts: Mapping[str, str], count: int) -> dict[str, str]:
    """Sample the lowest hashes, so that overlapping corpora share most of their cached replies."""
    return {key: texts[key] for key in heapq.nsmallest(count, texts)}


def _prepare(
    llm: LlmSettings,
    texts: Mapping[str, str],
    asked: Mapping[str, str],
    wanted: Sequence[Aspect] | None,
) -> tuple[list[str], Survey]:
    """Report the estimate and choose the aspects. Gives the aspects, and Prompt 2 ready to run."""

    def labelling(aspects: Sequence[str]) -> Survey:
        return Survey(llm, prompts.labelling(llm.prompts, aspects), asked)

    if wanted:
        survey = labelling(aspects := [aspect.name for aspect in wanted])
        check_cost(llm, survey.cost())
        return aspects, survey

    size = llm.sample or (len(asked) if llm.follows_paper else DEFAULT_SAMPLE)
    sample = _sample(texts, min(size, len(asked)))
    finding = Survey(llm, prompts.finding_aspects(llm.prompts), sample)

    def found() -> list[str]:
        return merge_names(finding.answers.values(), as_in_paper=llm.follows_paper)

    # Until Prompt 1 is answered, other names of about the same length stand in for its own.
    stand_ins = [aspect.name for aspect in common_aspects()[:DEFAULT_COUNT]]
    likely = stand_ins if finding.unanswered else found()
    check_cost(llm, finding.cost(), labelling(likely).cost())
    finding.run("Asking the LLM for aspects")
    if finding.failures:
        warn(
            f"Prompt 1 failed on {len(finding.failures):,} of {counted(len(sample), 'review')} "
            f"({min(finding.failures.values())}), so the aspects come from the others."
        )
    if not (aspects := found()):
        raise EndpointError("The LLM named no aspect in the reviews. List some with --aspects.")
    llm.report(f"The LLM's aspects: {', '.join(aspects)}. To change them, use --aspects.")
    return aspects, labelling(aspects)


def _report_failures(llm: LlmSettings, numbers: pl.Series, cause: str) -> None:
    shown = ", ".join(map(str, numbers.head(ROWS_SHOWN))) + ", ..." * (len(numbers) > ROWS_SHOWN)
    news = f"The LLM failed on {counted(len(numbers), 'review')} (number {shown}): {cause}."
    if not llm.fallback:
        raise EndpointError(
            f"{news} The other replies are cached. Run again to retry these, or add "
            "--llm-fallback to let the built-in tagger read them."
        )
    warn(f"{news} The built-in tagger read them instead.")


def _label_the_rest(
    llm: LlmSettings,
    texts: Mapping[str, str],
    labels: Mapping[str, list[Span]],
    aspects: Sequence[str],
    rest: Sequence[str],
) -> dict[str, list[Span]]:
    from whyrec.text.llm.budget import Classifier, agreement

    if len(labels) < SMALLEST_BUDGET // 2:
        raise EndpointError(
            f"The LLM labelled only {counted(len(labels), 'review')}, too few to learn from."
        )
    quoted = llm.prompts == "json"
    llm.report(
        f"The LLM labelled {len(labels):,} reviews, and a classifier labels the other "
        f"{len(rest):,}. {agreement(texts, labels, aspects, quoted=quoted)}"
    )
    return Classifier(texts, labels, aspects, quoted=quoted).label(texts, rest)


def _tagged(reviews: pl.DataFrame, rows: pl.Series, aspects: Sequence[Aspect]) -> pl.DataFrame:
    mentions = learn_features(tag_reviews(reviews[rows]), reviews[rows], aspects).mentions
    return conform(mentions.with_columns(row=rows.gather(mentions["row"])), SPAN_SCHEMA)
