import json
import shutil
import subprocess
import sys

import polars as pl
import pytest

import whyrec
from whyrec.demo import SAMPLE_USER

HOSTILE = "\x1b[2J\x1b]0;owned\x07[bold red]Tent[/]\u202e"


@pytest.fixture(scope="module")
def files(tmp_path_factory, shop):
    folder = tmp_path_factory.mktemp("files")
    shop[0].write_csv(folder / "reviews.csv")
    shop[1].with_columns(title=pl.col("title") + HOSTILE).write_ndjson(folder / "items.jsonl")
    return folder


@pytest.fixture(scope="module")
def model(files, run):
    said = run(
        "fit", files / "reviews.csv", "--items", files / "items.jsonl", "--out", files / "shop"
    )
    assert "brand" in said.stderr
    return files / "shop"


def test_json_is_the_python_document(model, run):
    printed = run(
        "recommend", model, "--user", SAMPLE_USER, "-k", 3, "--where", "price<=100", "--json"
    )
    expected = whyrec.load(model).recommend(SAMPLE_USER, k=3, where={"price": {"max": 100}})
    assert json.loads(printed.stdout) == expected.to_dict()
    assert len(expected) == 3


@pytest.mark.parametrize("command", ["similar", "explain", "item"])
def test_users_text_stays_text_in_the_terminal(model, run, shop, command):
    printed = run(command, model, shop[1]["item"][0], env={"COLUMNS": "200"}).stdout
    assert "[bold red]Tent[/]" in printed
    assert "praise" in printed
    assert not {"\x1b", "\x07", "\u202e"} & set(printed)


def test_all_users_are_written(model, run, tmp_path):
    run("recommend", model, "--all-users", "-k", 2, "--output", tmp_path / "lists.csv")
    lists = pl.read_csv(tmp_path / "lists.csv")
    assert lists.columns == ["user", "item", "rank", "score"]
    assert lists["rank"].to_list() == [1, 2] * 300


def test_filters_that_match_nothing_are_pointed_out(model, run):
    said = run("recommend", model, "--where", "brand!=Bos", "--exclude", "tent-O").stderr
    assert "No item has brand 'Bos'" in said
    assert "no item 'tent-O'" in said


def test_a_stock_file_withdraws_items_and_brings_them_back(model, run, tmp_path):
    def stock(rows, **expected):
        (tmp_path / "stock.csv").write_text(f"SKU;In stock\n{rows}")
        return run("stock", folder, tmp_path / "stock.csv", **expected).stderr

    def sold_out():
        return {each.item for each in live.search("", k=100) if not each.available}

    folder = shutil.copytree(model, tmp_path / "shop")
    live = whyrec.load(folder)
    assert "'typo'" in stock("tent-1;No\ntent-2;0\ntent-2;3\ntent-3;\ntent-4;0\ntypo;no\n")
    assert "'soon'" in stock("tent-1;yes\ntent-4;soon\n", succeeds=False)
    assert sold_out() == {"tent-1", "tent-4"}
    stock("tent-1;12\n")
    assert sold_out() == {"tent-4"}


def test_a_review_and_then_its_user_are_deleted(model, run, tmp_path):
    folder = shutil.copytree(model, tmp_path / "shop")
    live = whyrec.load(folder)
    first, *others = live.history(SAMPLE_USER)
    run("delete", folder, "--user", SAMPLE_USER, "--item", first.item)
    assert live.history(SAMPLE_USER) == others
    run("delete", folder, "--user", SAMPLE_USER)
    assert live.history(SAMPLE_USER) == []


def test_extract_uses_the_aspects_that_were_written_out(files, run, tmp_path):
    shown = run(
        "aspects", files / "reviews.csv", "--aspects", "price,weight", "--out", tmp_path / "a.toml"
    )
    assert "complain" in shown.stdout
    run(
        "extract",
        files / "reviews.csv",
        "--aspects",
        tmp_path / "a.toml",
        "--out",
        tmp_path / "m.parquet",
    )
    assert set(pl.read_parquet(tmp_path / "m.parquet")["aspect"]) == {"price", "weight", None}


def test_aspects_of_a_model_folder(model, run):
    described = json.loads(run("aspects", model, "--json").stdout)["aspects"]
    assert [aspect["aspect"] for aspect in described] == whyrec.load(model).aspects


def test_inspect_counts(files, run, shop):
    report = json.loads(run("inspect", files / "reviews.csv", "--json").stdout)
    assert (report["reviews"], report["users"], report["items"]) == (len(shop[0]), 300, 60)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["fit", "absent.csv", "--out", "{files}/x"], "absent.csv"),
        (["fit", "{files}/reviews.csv", "--out", "{files}"], "not a whyrec model"),
        (
            ["fit", "{files}/reviews.csv", "--out", "{files}/x", "--set", "shortlist=many"],
            "shortlist",
        ),
        (["fit", "{files}/reviews.csv", "--out", "{files}/x", "--model", "oracle"], "oracle"),
        (["recommend", "{files}"], "not a whyrec model"),
        (["recommend", "{files}/shop", "--all-users"], "--output FILE"),
        (["extract", "{files}/reviews.csv", "--out", "{files}/reviews.csv"], "is an input"),
        (["delete", "{files}/shop", "--item", "tent-1"], "user and item"),
        (["item", "{files}/shop", "no-such"], "no-such"),
    ],
)
def test_an_error_is_one_line(files, model, run, arguments, named):
    done = run(*(argument.format(files=files) for argument in arguments), succeeds=False)
    assert done.stderr.splitlines()[-1].startswith("error: ")
    assert named in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("arguments", "heavy"),
    [
        (["--help"], {"numpy", "polars", "pydantic", "httpx"}),
        (
            ["recommend", "{model}", "--user", SAMPLE_USER],
            {"sklearn", "onnxruntime", "torch"},
        ),
    ],
)
def test_nothing_heavy_is_imported_needlessly(model, arguments, heavy):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "whyrec",
        *(a.format(model=model) for a in arguments),
    ]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not heavy & {line.rpartition("|")[2].strip() for line in log.splitlines()}


def test_demo(run):
    done = run("demo")
    assert "synthetic" in done.stderr
    assert done.stdout.count("score") == 3
