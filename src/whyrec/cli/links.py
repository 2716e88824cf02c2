"""`whyrec links`: the alignment of review terms with items' attributes."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from whyrec.cli.options import Inputs, Json, TextOptions, files_read, keep_inputs, with_groups
from whyrec.cli.terminal import console, print_json, say
from whyrec.errors import InputError

commands = Typer()

PAIRS_SHOWN = 30


@commands.command()
@with_groups
def links(
    inputs: Inputs,
    text: TextOptions,
    threshold: Annotated[
        float | None, Option(min=0, max=1, help="The least similarity. By default, askat's.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write every link: .parquet, .csv or .jsonl.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show which terms in reviews askat links to which attributes of their items."""
    from whyrec.data import check_output, write_table
    from whyrec.evaluation.page import Table, for_terminal
    from whyrec.models.askat.visibility import public_facts
    from whyrec.recommender.fitting import prepare
    from whyrec.text import links as alignment

    if out:
        check_output(out)
        keep_inputs([out], files_read(inputs, text))
    data = prepare(inputs.read(), **text.arguments())
    facts = alignment.facts_of(data.corpus, alignment.triples_of(data.corpus))
    facts = public_facts(data.corpus, facts)
    if facts.is_empty():
        raise InputError(
            "No item has a public attribute to link terms to. "
            "Give --items or --graph, or name one with --show."
        )
    mentions = alignment.keyed(data.features.mentions)
    linked = alignment.link(
        mentions, facts, alignment.THRESHOLD if threshold is None else threshold
    )
    counts = alignment.coverage(mentions, linked) | {"reviews": len(data.corpus.reviews)}
    commonest = alignment.commonest_pairs(linked).head(PAIRS_SHOWN)
    if as_json:
        print_json(counts | {"commonest": commonest.to_dicts()})
    else:
        rows = [[term, name, f"{n:,}", f"{near:.2f}"] for term, name, n, near in commonest.rows()]
        summary = (
            "Linked {linked_mentions:,} of {mentions:,} mentions, in {linked_reviews:,} of "
            "{reviews:,} reviews.".format_map(counts)
        )
        table = Table(["Term", "Attribute", "Mentions", "Similarity"], rows)
        console().print(for_terminal([table, summary]))
    if out:
        write_table(linked.select(alignment.LINK_COLUMNS), out)
        say(f"Wrote {len(linked):,} links to {out}.")
