"""The manual's examples run, on the synthetic shop under the ids that they use."""

import re
import shlex
from pathlib import Path

import polars as pl
import pytest

import whyrec
from whyrec.cli import app
from whyrec.demo import SAMPLE_USER

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These need a server, research data or minutes of training. Their own tests cover them.
ELSEWHERE = re.compile(
    r"--llm|Llm\(|cluster|\bserve\b|\bstudy\b|\btune\b|sagcn|askat|reviews/|CORPUS|DATA|theirs\.csv"
)


def examples(page):
    for language, block in re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text(), re.S | re.M):
        lines = block.replace("\\\n", " ").splitlines()
        for example in [block] if language == "python" else lines:
            if (language == "python" or example.startswith("whyrec ")) and not ELSEWHERE.search(
                example
            ):
                yield language, example


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda page: page.name)
def test_examples_run(page, shop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reviews, items = shop
    item = pl.col("item").replace({old: f"B{n}" for n, old in enumerate(items["item"], 1)})
    reviews = reviews.with_columns(item, pl.col("user").replace(SAMPLE_USER, "A17"))
    items = items.with_columns(
        item, pl.col("brand").replace(items["brand"][0], "Boss"), pl.col("tags").list.join("|")
    )
    tables = {
        "reviews": reviews,
        "items": items,
        "products": items,
        "orders": reviews["user", "item"],
    }
    for name, table in tables.items():
        table.write_csv(f"{name}.csv")
    whyrec.fit("reviews.csv", items="items.csv", model="popular", out="shop")

    names = {"whyrec": whyrec}
    for language, example in examples(page):
        if language == "python":
            exec(example, names)
        else:
            assert not app(shlex.split(example, comments=True)[1:], standalone_mode=False), example


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}
