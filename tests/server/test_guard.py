"""Hosts, origins and the token. The names and addresses here are only headers."""

import pytest
from fastapi.testclient import TestClient

import whyrec
from whyrec.server.app import create_app

TOKEN = "correct-horse"
ROW = [{"user": "u", "item": "tent-1"}]


@pytest.fixture(scope="module")
def open_server(original):
    return TestClient(create_app(original), base_url="http://localhost:8000")


@pytest.fixture(scope="module")
def locked(original):
    app = create_app(original, token=TOKEN, hosts=["Recs.test"])
    return TestClient(app, base_url="http://localhost:8000")


@pytest.mark.parametrize(
    ("host", "without_token", "with_token"),
    [
        ("127.0.0.1:8000", 200, 200),
        ("[::1]:8000", 200, 200),
        ("LOCALHOST", 200, 200),
        ("recs.test:443", 400, 200),
        ("192.0.2.7:8000", 400, 200),
        ("other.test", 400, 400),
        ("localhost.other.test", 400, 400),
        ("other.test@localhost", 400, 400),
        ("localhost/other.test", 400, 400),
        ("", 400, 400),
    ],
)
def test_only_known_hosts_are_answered(open_server, locked, host, without_token, with_token):
    assert open_server.get("/healthz", headers={"Host": host}).status_code == without_token
    assert locked.get("/healthz", headers={"Host": host}).status_code == with_token


def test_another_site_can_neither_read_nor_write(client):
    for headers in [
        {"Origin": "http://other.test"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ]:
        for answer in (
            client.get("/v1/recommendations", headers=headers),
            client.post("/v1/reviews", json=ROW, headers=headers),
            client.options("/v1/reviews", headers=headers),
        ):
            assert answer.status_code == 403
            assert "access-control-allow-origin" not in answer.headers
    form = client.post(
        "/v1/reviews", content=str(ROW).replace("'", '"'), headers={"Content-Type": "text/plain"}
    )
    assert "Content-Type: application/json" in form.json()["detail"]
    assert client.get("/v1/history?user=u").json() == []
    assert client.post("/v1/reviews", json=ROW, headers={"Origin": "http://localhost"}).is_success
    assert "frame-ancestors 'none'" in client.get("/").headers["content-security-policy"]


def test_everything_but_health_and_the_page_needs_the_token(locked):
    paths = locked.get("/openapi.json", auth=("", TOKEN)).json()["paths"]
    routes = [(method, path) for path in paths for method in paths[path] if path != "/healthz"]
    routes += [("get", path) for path in ("/docs", "/openapi.json", "/v1/sample-users")]
    assert len(routes) > 15
    for method, path in routes:
        for given in ("", "Bearer", "Bearer wrong", TOKEN, "Basic !"):
            assert locked.request(method, path, headers={"Authorization": given}).status_code == 401
    for path in ("/healthz", "/", "/page/main.js"):
        assert locked.get(path).status_code == 200
    assert locked.get("/page/%2e%2e/app.py").status_code == 404
    assert locked.get(
        "/v1/recommendations", headers={"Authorization": f"Bearer {TOKEN}"}
    ).is_success


@pytest.mark.parametrize(("host", "token"), [("0.0.0.0", None), ("", None), ("0.0.0.0", "")])
def test_it_refuses_to_listen_elsewhere_without_a_token(original, monkeypatch, host, token):
    monkeypatch.setattr("whyrec.server.running.bound", lambda *_: pytest.fail("It listened."))
    with pytest.raises(whyrec.InputError, match="token"):
        whyrec.serve(original, host=host, token=token)
