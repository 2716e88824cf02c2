import os
import signal
import sys
from contextlib import contextmanager
from datetime import datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import whyrec
from whyrec import cluster, progress
from whyrec.cluster import job, partitions
from whyrec.errors import EndpointError, InputError, MissingExtraError, StoreError, WhyrecWarning
from whyrec.text import discovery


@pytest.fixture(scope="module")
def parts(shop, tmp_path_factory):
    """Uneven files, an empty one, and pairs that are reviewed again in another file."""
    folder = tmp_path_factory.mktemp("parts")
    reviews = (
        shop[0]
        .head(150)
        .with_columns(
            pl.col("text").fill_null("") + " The price is great.", time=pl.lit(datetime(2024, 6, 1))
        )
    )
    again = reviews.head(5).with_columns(
        time=pl.Series([datetime(2024, 1, 1), datetime(2025, 1, 1), None, None, None]),
        text=pl.lit("The price is terrible."),
    )
    anonymous = reviews.head(2).with_columns(user=pl.lit(None, pl.String))
    tables = [reviews[:100], reviews.clear(), again, pl.concat([anonymous] * 2), reviews[100:]]
    for number, table in enumerate(tables):
        table.write_parquet(folder / f"part-{number}.parquet")
    shop[1].write_parquet(folder / "items.parquet")
    return folder


@pytest.fixture(scope="module")
def model(shop, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    reviews = shop[0].select("user", "item", "rating")
    whyrec.fit(reviews, items=shop[1], model="ease").save(folder)
    return folder


@contextmanager
def killing_a_worker(client, during):
    """Kill one of the test's workers once the first task of that step is done."""
    client.wait_for_workers(2, timeout=60)
    victims = [min(client.run(os.getpid).values())]

    @contextmanager
    def display(description, total):
        def advance(_):
            if description == during and victims:
                assert total > 4
                os.kill(victims.pop(), signal.SIGKILL)

        yield advance

    with progress.shown_by(display):
        yield
    assert not victims


def test_mentions_equal_the_local_ones_though_a_worker_is_killed(
    client, address, parts, tmp_path, monkeypatch
):
    monkeypatch.setattr(partitions, "SLICES_A_BUCKET", 2)
    with killing_a_worker(client, during="Reading reviews"):
        count = cluster.extract(address, parts, tmp_path / "out", task_rows=20)
    local = whyrec.extract(parts)
    assert local["aspect"].n_unique() > 3
    assert set(local["review"]) & {0, 1, 100, 101} == {0, 101}
    assert_frame_equal(pl.read_parquet(tmp_path / "out"), local, check_exact=True)
    assert count == len(local)
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_aspects_come_from_the_same_sample_as_on_one_machine(client, parts, tmp_path, monkeypatch):
    monkeypatch.setattr(discovery, "SAMPLE_SPANS", 100)
    cluster.extract(client, parts, tmp_path / "out", task_rows=45)
    assert_frame_equal(pl.read_parquet(tmp_path / "out"), whyrec.extract(parts))


def test_lists_equal_the_local_ones_though_a_worker_is_killed(client, address, model, tmp_path):
    local = whyrec.load(model)
    left_out = local.recommend_all(1)["item"][0]
    with killing_a_worker(client, during="Ranking"):
        cluster.recommend_all(
            address,
            model,
            tmp_path / "out",
            5,
            exclude=iter([left_out]),
            task_users=len(local.users) // 30,
        )
    expected = local.recommend_all(5, exclude=[left_out])
    assert_frame_equal(pl.read_parquet(tmp_path / "out"), expected, check_exact=True)


def test_the_driver_reads_no_table(address, parts, model, tmp_path, monkeypatch):
    for module, name in ((pl, "read_parquet"), (pl, "scan_parquet"), (whyrec, "load")):
        monkeypatch.setattr(module, name, lambda *_, **__: pytest.fail("Read on the driver."))
    results, run_step = [], job.Job.map
    monkeypatch.setattr(
        job.Job, "map", lambda *given: (results.append(run_step(*given)), results[-1])[1]
    )
    assert cluster.extract(address, parts / "part-2.parquet", tmp_path / "a", aspects="price")
    assert cluster.recommend_all(address, model, tmp_path / "b")
    assert len(repr(results)) < 2000


def test_the_commands_write_what_they_write_locally(address, parts, model, run, tmp_path):
    file = parts / "part-4.parquet"
    run("extract", file, "--aspects", "price,Fit", "--cluster", address, "--out", tmp_path / "a")
    assert pl.read_parquet(tmp_path / "a").equals(whyrec.extract(file, aspects="price,Fit"))
    run(
        "recommend", model, "--all-users", "-k", 3, "--cluster", address, "--output", tmp_path / "b"
    )
    assert pl.read_parquet(tmp_path / "b").equals(whyrec.load(model).recommend_all(3))
    refused = run(
        "extract",
        file,
        "--mentions",
        file,
        "--cluster",
        address,
        "--out",
        tmp_path / "a",
        succeeds=False,
    )
    assert "--mentions does not go with --cluster" in refused.stderr


def test_output_replaces_only_earlier_output_and_only_on_success(address, model, tmp_path):
    out = tmp_path / "out"
    cluster.recommend_all(address, model, out, 2, task_users=100)
    count = cluster.recommend_all(address, model, out, 1)
    with pytest.raises(StoreError, match="not a whyrec model"):
        cluster.recommend_all(address, tmp_path / "absent", out)
    assert len(pl.read_parquet(out)) == count
    assert list(tmp_path.iterdir()) == [out]
    (out / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="left alone"):
        cluster.recommend_all(address, model, out)


def test_faults_in_the_input_name_their_file(address, tmp_path):
    file, out = tmp_path / "reviews.parquet", tmp_path / "out"
    file.write_text("user,item\na,b\n")
    with pytest.raises(InputError, match=r"reviews\.parquet is not a whole Parquet file"):
        cluster.extract(address, file, out)
    pl.DataFrame({"user": ["a", "b"], "thing": ["c", None], "text": "Good."}).write_parquet(file)
    with pytest.raises(InputError, match=r"reviews\.parquet has no item column"):
        cluster.extract(address, file, out)
    with pytest.warns(WhyrecWarning, match=r"reviews\.parquet after row 1, row 1.*no item id"):
        cluster.extract(address, file, out, columns={"item": "thing"}, task_rows=1)
    with pytest.raises(InputError, match="part of the input"):
        cluster.extract(address, tmp_path, out)


def test_reviews_in_other_languages_are_counted_once_for_all_workers(address, tmp_path):
    texts = [
        "Палатка отличная, но очень тяжёлая.",
        "このテントは軽くて、とても良いです。",
        "Great price.",
    ]
    file = tmp_path / "reviews.parquet"
    pl.DataFrame({"user": ["a", "b", "c"], "item": "x", "text": texts}).write_parquet(file)
    with pytest.warns(WhyrecWarning, match="2 reviews gave no verdicts"):
        cluster.extract(address, file, tmp_path / "out", task_rows=1)


def test_workers_must_have_the_drivers_versions(address, model, tmp_path, monkeypatch):
    monkeypatch.setattr(job, "version", lambda _: "0.0")
    with pytest.raises(EndpointError, match=r"this machine has whyrec 0\.0"):
        cluster.recommend_all(address, model, tmp_path / "out")


def test_a_missing_extra_gives_the_install_command(model, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(MissingExtraError, match=r'pip install "dask\[distributed\]"'):
        cluster.recommend_all("", model, tmp_path / "out")


def test_headlines_and_quotes_equal_the_local_ones(address, shop, tmp_path):
    local = whyrec.fit(shop[0].head(400), model="ease", out=(model := tmp_path / "model"))
    cluster.recommend_all(address, model, tmp_path / "out", 2, explain=True, task_users=200)
    expected = local.recommend_all(2, explain=True)
    assert expected["quotes"].list.len().sum() > 0
    assert_frame_equal(pl.read_parquet(tmp_path / "out"), expected)
