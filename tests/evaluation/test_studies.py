import json

import numpy as np
import polars as pl
import pytest

import whyrec
from whyrec.demo import SAMPLE_USER
from whyrec.evaluation import Entrant, evaluate
from whyrec.evaluation.studies import study
from whyrec.evaluation.studies.designs import DESIGNS
from whyrec.models.ease import Ease

QUICK = {"epochs": 1, "patience": 0, "dimensions": 4, "graphs": 2}


def variants(findings, name):
    return {each["label"]: each for each in findings.to_dict()["studies"][name]["variants"]}


@pytest.fixture(scope="module")
def everything(shop):
    arguments = {"settings": QUICK, "seeds": 1, "user": SAMPLE_USER}
    return study(shop[0], ["sagcn", "askat"], items=shop[1], **arguments)


def test_every_study_has_a_table_and_a_plot(everything):
    assert list(json.loads(json.dumps(everything.to_dict(), allow_nan=False))["studies"]) == [
        *DESIGNS
    ]
    assert everything.to_html().count("<svg") == len(DESIGNS) + 2
    assert all(design.title in repr(everything) for design in DESIGNS.values())


def test_a_study_overrides_the_shared_setting_that_it_varies(everything):
    widths = [
        v["settings"]["dimensions"] for v in variants(everything, "sagcn-dimensions").values()
    ]
    assert widths == [8, 16, 32, 64, 128]


def test_the_wide_control_is_as_wide_as_sagcn(everything):
    found = variants(everything, "sagcn-controls")
    assert len(found["sagcn"]["model_notes"][0]["blocks"]) == 3
    assert found["lightgcn, equal width"]["settings"]["dimensions"] == 12


def test_the_blocks_together_are_the_model(everything):
    alone = variants(everything, "sagcn-aspects")
    assert (
        alone["all blocks"]["metrics"] == variants(everything, "sagcn-controls")["sagcn"]["metrics"]
    )
    assert len({each["metrics"]["ndcg@20"][0] for each in alone.values()}) == 4
    inside = everything.to_dict()["studies"]["sagcn-aspects"]["inside"]
    totals = [sum(scores) for scores in inside["scores"].values()]
    assert (inside["user"], totals) == (SAMPLE_USER, sorted(totals, reverse=True))
    np.testing.assert_allclose(np.diag(inside["cosines"]), 1, rtol=1e-5)


def test_each_seeds_figure_is_what_evaluate_gives(shop):
    settings = {"epochs": 2, "patience": 0}
    findings = study(shop[0], "askat-kgat", items=shop[1], settings=settings, seeds=2)
    entrants = [Entrant("askat", settings, str(seed), seed) for seed in (0, 1)]
    results = evaluate(shop[0], entrants, items=shop[1], split="random").results
    found = variants(findings, "askat-kgat")["askat"]["metrics"]["ndcg@20"]
    assert found == pytest.approx([result.metrics["ndcg@20"] for result in results])


def test_your_own_models_get_seeds_and_a_test_file(marked):
    train, test = marked.filter(part="train"), marked.filter(part="test")
    models, settings = ["popular", "mf:dimensions=4"], {"penalty": 4, "confidence": 16}
    findings = study(train, models=models, settings=settings, test=test, seeds=2)
    entrants = [Entrant("mf", settings | {"dimensions": 4}, str(seed), seed) for seed in (0, 1)]
    by_seed = [result.metrics["ndcg@20"] for result in evaluate(train, entrants, test=test).results]
    popular, mf = findings.table().to_dicts()
    assert (popular["ndcg@20_sd"], mf["label"]) == (0, "mf:dimensions=4")
    assert (mf["ndcg@20"], mf["ndcg@20_sd"]) == pytest.approx(
        (np.mean(by_seed), np.std(by_seed, ddof=1))
    )


@pytest.fixture
def stopped_once(monkeypatch, tmp_path):
    """Stops a study at the last of its three fits. Gives the seeds that are fitted after that."""
    monkeypatch.setenv("WHYREC_CACHE", str(tmp_path))
    fit, seeds, stops = Ease.fit, [], []

    def counted_fit(data, settings, run):
        seeds.append(run.seed)
        if seeds == [0, 1, 2] and not stops:
            stops.append(run.seed)
            raise KeyboardInterrupt
        return fit(data, settings, run)

    def run(reviews, **arguments):
        with pytest.raises(KeyboardInterrupt):
            study(reviews, models=["ease"], split="column:part", **arguments)
        seeds.clear()
        return seeds

    monkeypatch.setattr(Ease, "fit", counted_fit)
    return run


def test_a_study_that_is_stopped_resumes_and_a_finished_one_does_not(marked, stopped_once):
    fitted = stopped_once(marked)
    resumed, fresh = (study(marked, models=["ease"], split="column:part") for _ in range(2))
    assert fitted == [2, 0, 1, 2]
    assert resumed.to_dict()["studies"] == fresh.to_dict()["studies"]
    assert "Resumed: 2 fits" in str(resumed)


@pytest.mark.parametrize("changed", ["train", "test", "mentions", "settings"])
def test_a_study_does_not_resume_from_other_inputs(marked, stopped_once, changed):
    mentions = marked.drop_nulls("user").select("user", "item", aspect=pl.lit("price"), sentiment=1)
    fitted, arguments = stopped_once(marked, mentions=mentions), {"mentions": mentions}
    if changed == "mentions":
        arguments["mentions"] = mentions.with_columns(sentiment=-1)
    elif changed == "settings":
        arguments["settings"] = {"penalty": 3}
    else:
        marked = marked.remove(part=changed, item=marked["item"].mode().min())
    study(marked, models=["ease"], split="column:part", **arguments)
    assert fitted == [0, 1, 2]


def test_a_study_of_aspects_says_when_there_are_none(shop):
    findings = study(shop[0].select("user", "item"), "sagcn-controls", settings=QUICK, seeds=1)
    assert "sagcn is lightgcn here" in str(findings)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, "at least one model"),
        ({"models": ["ease", "ease"]}, "given twice"),
        ({"names": "hrs"}, "no study 'hrs'"),
        ({"names": "sagcn", "settings": {"alpha": 1}}, "setting 'alpha'"),
        ({"names": "sagcn", "settings": {"l2": -1}}, "l2=-1"),
        ({"names": "sagcn", "user": "nobody"}, "no training row"),
        ({"names": "sagcn", "split": "items"}, "no reviews"),
    ],
)
def test_mistakes_are_refused_before_any_fit(shop, arguments, words):
    with pytest.raises(whyrec.InputError, match=words):
        study(shop[0], items=shop[1], **arguments)


def test_the_command_prints_json_and_writes_a_page(run, shop, tmp_path):
    shop[0].write_parquet(reviews := tmp_path / "reviews.parquet")
    flags = [word for name, value in QUICK.items() for word in ("--set", f"{name}={value}")]
    done = run("study", reviews, "--seeds", 1, *flags, "--json", "--html", tmp_path / "study.html")
    assert list(json.loads(done.stdout)["studies"]) == ["sagcn-controls"]
    assert "shuffled tags" in (tmp_path / "study.html").read_text("utf-8")
