"""Lists, clicks, arms and the report, through the routes."""

import json
import threading

import pytest

import whyrec
from tests.server.keys import public_site
from whyrec.cli import app
from whyrec.demo import SAMPLE_USER
from whyrec.experiments.activity import ServingLog, owner_of
from whyrec.experiments.arms import Experiment
from whyrec.experiments.report import report
from whyrec.store.journal import Journal


def click(site, customer, **query):
    found = site.list(customer, **query)
    of_list, item = {"list_id": found["list_id"]}, found["recommendations"][0]["item"]
    events = {"event": "impression", **of_list}, {"event": "click", "item": item, **of_list}
    site.send(customer, *events).raise_for_status()
    return item, events


def counts(report, *names):
    return {
        (row["slot"], row["arm"]): [row[name] for name in names]
        for row in report["rows"]
        if row["slot"] != "all"
    }


def customers_of(experiment, arm, model):
    return [user for user in model.users if experiment.arm_of(owner_of(user)) == arm]


def owners_on_record(folder):
    query = "SELECT owner FROM served_lists UNION SELECT owner FROM list_actions"
    return {owner for [owner] in Journal(folder).query(query)}


def test_clicks_and_orders_reach_the_report(site, folder, capsys):
    item, events = click(site, SAMPLE_USER)
    site.send(SAMPLE_USER, *events)
    site.send("someone else", events[1] | {"item": site.items(SAMPLE_USER)[1]})
    click(site, None, slot="similar", item="pad-1")
    answer = site.owner("GET", "together", params={"items": "pad-1", "user": "ann"})
    row = {"list_id": answer.headers["whyrec-list-id"], "user": "ann", "event": "impression"}
    site.owner("POST", "actions", json=[row]).raise_for_status()
    assert "whyrec-list-id" not in site.owner("GET", "recommendations?preview=true").headers
    site.owner("POST", "events", json=[{"user": SAMPLE_USER, "item": item, "event": "purchase"}])

    found = site.report()
    assert counts(found, "lists", "impressions", "clicks", "orders", "orders_after_click") == {
        ("home", "main"): [2, 1, 1, 1, 1],
        ("similar", "visitors"): [1, 1, 1, 0, 0],
        ("cart", "main"): [1, 1, 0, 0, 0],
    }
    app(["report", str(folder), "--json"], standalone_mode=False)
    assert json.loads(capsys.readouterr().out)["rows"] == found["rows"]
    app(["report", str(folder)], standalone_mode=False)
    assert "too early" in capsys.readouterr().out


@pytest.mark.parametrize(("keep_days", "rows"), [(90, 2), (0, 0)])
def test_what_waits_is_stored_when_the_server_stops(folder, keep_days, rows):
    with public_site(folder, keep_days=keep_days) as site:
        click(site, SAMPLE_USER)
    assert len(report(folder).rows) == rows


def test_a_locked_journal_holds_up_no_list_or_click(site, folder, monkeypatch):
    storing, store = threading.Event(), ServingLog.store
    monkeypatch.setattr(ServingLog, "store", lambda *given: (storing.set(), store(*given)))
    with Journal(folder).transaction():
        click(site, SAMPLE_USER)
        assert storing.wait(60)
        click(site, SAMPLE_USER)
    assert counts(site.report(), "lists", "clicks") == {("home", "main"): [2, 2]}


def test_an_erased_customer_leaves_the_record_and_is_not_recorded_again(site, folder, monkeypatch):
    for customer in (SAMPLE_USER, "kept"):
        click(site, customer)
    site.report()
    click(site, SAMPLE_USER)
    site.owner("DELETE", "users", params={"user": SAMPLE_USER}).raise_for_status()
    click(site, SAMPLE_USER)
    site.send(SAMPLE_USER, {"event": "view", "item": "tent-1"})
    site.report()
    assert owners_on_record(folder) == {owner_of("kept")}
    model = whyrec.load(folder)
    assert SAMPLE_USER not in model.users

    store = ServingLog.store
    monkeypatch.setattr(
        ServingLog, "store", lambda *given: (model.delete_user("late"), store(*given))
    )
    click(site, "late")
    site.report()
    assert owners_on_record(folder) == {owner_of("kept")}


def test_the_popular_arm_gets_popular_lists_in_every_slot(folder):
    model, experiment = whyrec.load(folder), Experiment.parse("popular", 0.5)
    popular = [each.item for each in model.recommend(k=1_000)]
    main, other = (customers_of(experiment, arm, model)[0] for arm in ("main", "other"))
    owned = {each.item for each in model.history(other)}
    with public_site(folder, experiment=experiment) as site:
        assert site.items(main) == [each.item for each in model.recommend(main)]
        assert site.items(other) == [item for item in popular if item not in owned][:10]
        assert site.items(other, slot="again") == [item for item in popular if item in owned][:10]
        for slot in ("similar", "cart"):
            assert site.items(other, slot=slot, item=popular[0]) == popular[1:11]
        answer = site.owner("POST", "rerank", json={"user": other, "items": popular[9::-1]})
        assert answer.headers["whyrec-arm"] == "other"
        assert [each["item"] for each in answer.json()["recommendations"]] == popular[:10]
        assert site.owner("GET", "similar", params={"user": other, "item": "no"}).status_code == 404
        found = site.report()
    assert found["experiment"] == "50% to popular"
    assert counts(found, "customers")["home", "other"] == [1]


def test_the_other_folder_obeys_the_main_ones_erasures_and_stock(folder, quick_fit, tmp_path):
    main, experiment = whyrec.load(folder), Experiment.parse(tmp_path / "new", 0.5)
    other = quick_fit(settings={"penalty": 2_000}, out=experiment.folder)
    customer, erased_by_route, erased_by_command = customers_of(experiment, "other", main)[:3]
    with public_site(folder, experiment=experiment) as site:
        listed = site.items(customer)
        assert listed == [each.item for each in other.recommend(customer)]
        assert listed != [each.item for each in main.recommend(customer)]

        main.update_items({"item": listed[0], "available": False})
        assert listed[0] not in site.items(customer)
        main.delete_user(erased_by_command)
        assert not site.list(erased_by_command)["personalised"]
        site.owner("DELETE", "users", params={"user": erased_by_route}).raise_for_status()
        assert not {erased_by_route, erased_by_command} & {*whyrec.load(experiment.folder).users}
    assert not {erased_by_route, erased_by_command} & {*whyrec.refit(experiment.folder).users}


def test_the_main_catalogue_decides_what_the_other_arm_may_list(quick_fit, shop, folder, tmp_path):
    experiment, other = Experiment.parse(folder, 0.5), whyrec.load(folder)
    customer = customers_of(experiment, "other", other)[0]
    first, second = (each.item for each in other.recommend(customer, 2))
    items = shop[1].with_columns(available=shop[1]["item"] != first)
    quick_fit(items=items, model="popular", settings={}, out=tmp_path / "main")
    with public_site(tmp_path / "main", experiment=experiment) as site:
        assert site.items(customer, k=1) == [second]
