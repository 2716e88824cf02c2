import json

import polars as pl
import pytest

FIXED = ["--set", "penalty=4", "--set", "confidence=16"]


@pytest.fixture(scope="module")
def reviews(marked, tmp_path_factory):
    path = tmp_path_factory.mktemp("shop") / "reviews.csv"
    marked.write_csv(path)
    return path


def test_a_written_split_and_its_lists_score_as_the_model_does(run, reviews, tmp_path):
    how = ["--split", "random", "--seed", 3, "--min-reviews", 4]
    run("split", reviews, *how, "--format", "csv", "--out", tmp_path)
    train, test, lists = (tmp_path / f"{name}.csv" for name in ("train", "test", "theirs"))
    run("fit", train, "--model", "mf", *FIXED, "--seed", 3, "--out", tmp_path / "model")
    run("recommend", tmp_path / "model", "--all-users", "-k", 20, "--output", lists)

    entrants = ["--model", "mf", *FIXED, "--lists", lists, "--json"]
    ours, theirs = json.loads(run("evaluate", reviews, *how, *entrants).stdout)["models"]
    from_files = json.loads(run("evaluate", train, "--test", test, "--seed", 3, *entrants).stdout)
    assert theirs["label"] == "theirs.csv"
    assert ours["metrics"]["ndcg@20"] == theirs["metrics"]["ndcg@20"] > 0
    assert from_files["models"][0]["metrics"] == pytest.approx(ours["metrics"])


def test_evaluate_prints_a_table_and_writes_reports(run, reviews, tmp_path):
    page, users = tmp_path / "new" / "report.html", tmp_path / "users.parquet"
    models = ["--model", "popular", "--model", "popular:half_life_days=2"]
    outputs = ["--html", page, "--per-user", users, "--table", tmp_path / "table.csv"]
    done = run("evaluate", reviews, "--split", "column:part", "-k", "3,7", *models, *outputs)
    assert "NDCG@7" in done.stdout
    assert "half_life_days=2.0" in page.read_text("utf-8")
    assert pl.read_parquet(users).group_by("label").agg(pl.mean("ndcg@3"))["ndcg@3"].n_unique() == 2
    assert pl.read_csv(tmp_path / "table.csv")["label"].to_list() == models[1::2]


def test_tune_finds_settings_no_worse_than_the_defaults(run, reviews):
    arguments = ["--model", "mf", "--set", "dimensions=8", "--trials", 4, "--json"]
    found = json.loads(run("tune", reviews, *arguments).stdout)
    assert [trial["settings"]["dimensions"] for trial in found["trials"]] == ["8"] * 4
    assert found["trials"][0]["settings"] == {"dimensions": "8"}
    assert found["best"]["value"] == max(trial["value"] for trial in found["trials"])


def test_a_split_does_not_mix_with_an_older_ones_validation_rows(run, reviews, tmp_path):
    run("split", reviews, "--ratios", "8:1:1", "--out", tmp_path)
    before = (tmp_path / "train.parquet").read_bytes()
    assert "another split" in run("split", reviews, "--out", tmp_path, succeeds=False).stderr
    assert (tmp_path / "train.parquet").read_bytes() == before


def test_a_split_does_not_write_over_its_input(run, marked, tmp_path):
    marked.write_parquet(tmp_path / "train.parquet")
    done = run("split", tmp_path / "train.parquet", "--out", tmp_path, succeeds=False)
    assert "is an input" in done.stderr
    assert pl.read_parquet(tmp_path / "train.parquet").equals(marked)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--model", "popular", "--set", "layers=2"], "No model here has the setting 'layers'"),
        (["--model", "popular", "--ratios", "most"], "--ratios takes numbers"),
        (["--mentions", "mine.csv", "--per-user", "mine.csv"], "is an input"),
        (["--model", "llm"], "needs --llm URL"),
    ],
)
def test_bad_options_get_one_line(run, reviews, arguments, message):
    [line] = run("evaluate", reviews, *arguments, succeeds=False).stderr.splitlines()
    assert message in line
