"""Each route against each kind of key, and the rules for origins, tokens and rates."""

import shutil
import time

import jwt
import pytest

import whyrec
from tests.server.keys import KEY, ORIGIN, OWNER, SECRET, TOKEN, browser, public_site
from whyrec.demo import SAMPLE_USER
from whyrec.server.access import PublicAccess
from whyrec.server.public_guard import RateLimit
from whyrec.server.tokens import customer_token

LIST = f"/v1/public/list?key={KEY}"


@pytest.fixture(scope="module")
def site(original, tmp_path_factory):
    with public_site(shutil.copytree(original, tmp_path_factory.mktemp("keys") / "shop")) as site:
        yield site


def test_each_route_takes_only_its_own_kind_of_key(site):
    signed = browser(SAMPLE_USER)
    kinds = {
        "nothing": ({}, {}),
        "origin alone": ({}, browser()),
        "wrong public key": ({"key": "wrong"}, browser()),
        "public key": ({"key": KEY}, browser()),
        "public key, no origin": ({"key": KEY}, {}),
        "public key, other origin": ({"key": KEY}, {"Origin": "https://other.test"}),
        "public key as token": ({}, {"Authorization": f"Bearer {KEY}"}),
        "customer": ({"key": KEY}, signed),
        "customer, no public key": ({}, signed),
        "customer's token as token": ({}, {"Authorization": signed["Authorization"]}),
        "signing secret as token": ({}, {"Authorization": f"Bearer {SECRET}"}),
        "token": ({}, OWNER),
        "token, from the shop's page": ({"key": KEY}, browser() | OWNER),
    }
    paths = site.client.get("/openapi.json", headers=OWNER).json()["paths"]
    routes = [(method, path) for path in paths for method in paths[path] if path != "/healthz"]
    assert len(routes) > 30
    for method, path in [*routes, ("get", "/openapi.json")]:
        admitted = {
            kind
            for kind, (query, headers) in kinds.items()
            if site.client.request(method, path, params=query, headers=headers).status_code
            not in (401, 403)
        }
        is_public = path.startswith("/v1/public/")
        assert admitted == ({"public key", "customer"} if is_public else {"token"}), (method, path)
    for path in ("%2e%2e/history", "..%2Fhistory", "history"):
        assert site.get(path, user=SAMPLE_USER).status_code == 404


def test_only_a_short_lived_token_that_the_shop_signed_names_a_customer(site):
    def status(key=SECRET, algorithm="HS256", **changed):
        claims = {"sub": SAMPLE_USER, "aud": "whyrec", "exp": int(time.time()) + 60} | changed
        token = jwt.encode({k: v for k, v in claims.items() if v is not None}, key, algorithm)
        headers = browser() | {"Authorization": f"Bearer {token}"}
        answer = site.client.get(LIST, headers=headers)
        assert answer.headers["access-control-allow-origin"] == ORIGIN
        return answer.status_code

    assert status() == status(iat=int(time.time()) + 30) == 200
    assert {
        status(exp=int(time.time()) - 1),
        status(exp=int(time.time()) + 86_400),
        status(exp=None),
        status(aud="another service"),
        status(aud=None),
        status(sub=None),
        status(sub=" "),
        status(key="t" * 32),
        status(key=None, algorithm="none"),
    } == {401}


def test_the_server_signs_for_a_back_end_that_would_rather_not(site):
    token = site.owner("POST", "tokens", json={"user": SAMPLE_USER}).json()["token"]
    answer = site.client.get(LIST, headers=browser() | {"Authorization": f"Bearer {token}"})
    assert answer.json()["recommendations"] == site.list(SAMPLE_USER)["recommendations"]
    for user in (None, ""):
        with pytest.raises(whyrec.InputError, match="visitor"):
            customer_token(user, SECRET)


def test_only_a_named_origin_passes_a_preflight(site):
    def allowed(origin, path=LIST, method="POST"):
        headers = {
            "Origin": origin,
            "Access-Control-Request-Method": method,
            "Access-Control-Request-Headers": "authorization,content-type",
        }
        return site.client.options(path, headers=headers).is_success

    assert allowed(ORIGIN)
    assert not any(map(allowed, ["http://shop.test", "https://shop.test.other.test", "null"]))
    assert not allowed(ORIGIN, method="DELETE")
    assert not allowed(ORIGIN, path="/v1/reviews")
    assert site.client.get(LIST, headers={"Sec-Fetch-Site": "same-origin"}).is_success


def test_origins_are_read_as_browsers_write_them():
    typed = ["HTTPS://Shop.test:443/", "http://[::1]:3000", "https://bücher.test"]
    expected = ["https://shop.test", "http://[::1]:3000", "https://xn--bcher-kva.test"]
    assert PublicAccess(KEY, typed).origins == expected


def test_a_client_over_the_rate_is_told_to_wait(folder):
    with public_site(folder, rate_limit=2) as site:
        answers = [site.get("list") for _ in range(3)]
        assert [answer.status_code for answer in answers] == [200, 200, 429]
        assert answers[2].headers["access-control-allow-origin"] == ORIGIN
        assert 0 < int(answers[2].headers["retry-after"]) <= 61
        assert site.owner("GET", "recommendations").is_success


def test_rates_are_for_each_client_and_minute():
    rate = RateLimit(1)
    for address, now, is_refused in [
        ("192.0.2.1", 0, False),
        ("192.0.2.2", 1, False),
        ("::ffff:192.0.2.1", 2, True),
        ("2001:db8::1", 3, False),
        ("2001:db8::2", 4, True),
        ("2001:db8:0:1::1", 5, False),
        ("192.0.2.1", 60, False),
    ]:
        assert bool(rate.seconds_to_wait(address, now)) == is_refused, address


@pytest.mark.parametrize(
    ("changed", "words"),
    [
        ({"token": None}, "needs a token"),
        ({"allowed_origins": []}, "--allow-origin"),
        ({"allowed_origins": ["*"]}, "one site"),
        ({"allowed_origins": ["https://*.shop.test"]}, "one site"),
        ({"allowed_origins": ["shop.test"]}, "one site"),
        ({"public_key": None}, "WHYREC_PUBLIC_KEY"),
        ({"public_key": TOKEN}, "must all differ"),
        ({"public_key": SECRET}, "must all differ"),
        ({"signing_secret": "short"}, "32 characters"),
        ({"trusted_proxies": ["*"]}, "IP address"),
        ({"compare": "popular", "share": 10}, "between 0 and 1"),
    ],
)
def test_unsafe_settings_are_refused_at_the_start(original, monkeypatch, changed, words):
    monkeypatch.setattr("whyrec.server.running.bound", lambda *_: pytest.fail("It listened."))
    sound = {"public_key": KEY, "allowed_origins": [ORIGIN], "signing_secret": SECRET}
    with pytest.raises(whyrec.InputError, match=words):
        whyrec.serve(original, **{"token": TOKEN, **sound, **changed})
