"""The commands and the routes."""

import json

from fastapi.testclient import TestClient
from typer.testing import CliRunner

from tests.search.test_trends import SINCE, bags  # noqa: F401
from whyrec.cli import app
from whyrec.server.app import create_app


def printed(*arguments):
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def test_the_commands_print_answers_and_needs(camping, camping_folder):
    asked = ["ask", camping_folder, "does it leak?", "--item"]
    expected = camping.ask("does it leak?", item="sieve").to_dict()
    assert json.loads(printed(*asked, "sieve", "--json")) == expected
    assert "4 in complaint" in printed(*asked, "sieve")
    assert "The reviews do not say." in printed(*asked, "playhouse")
    assert "4 of 4 say so" in printed("ask", camping_folder, "which tents leak?")
    assert "The Playhouse" in printed("recommend", camping_folder, "--need", "good for kids")
    assert "speaks of 'zxqv'" in printed("recommend", camping_folder, "--need", "zxqv")


def test_the_command_plots_a_trend(bags, tmp_path):  # noqa: F811
    bags.save(tmp_path / "model")
    shown = printed("trends", tmp_path / "model", "--since", SINCE, "--item", "bag1")
    assert "0 of 150 (0%) before, 10 of 50 (20%) since" in shown
    assert "▁▁│" in shown


def test_the_routes_give_what_python_gives(camping, camping_folder):
    with TestClient(create_app(camping_folder), "http://127.0.0.1") as client:
        asked = {"question": "does it leak?", "item": "sieve"}
        assert client.get("/v1/ask", params=asked).json() == camping.ask(**asked).to_dict()
        assert client.get("/v1/trends").json() == camping.trends().to_dict()
        listed = client.get("/v1/recommendations", params={"need": "good for kids"}).json()
        assert listed["recommendations"][0]["item"] == "playhouse"
        assert client.get("/v1/ask", params=asked | {"item": "nothing"}).status_code == 404
        assert client.get("/v1/ask", params={"question": "x" * 301}).status_code == 422
        assert client.get("/v1/trends", params={"since": "March"}).status_code == 422
