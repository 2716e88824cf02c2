"""The keys of a server that faces shoppers. The names here are only headers."""

from contextlib import contextmanager

from fastapi.testclient import TestClient

from whyrec.server.access import PublicAccess
from whyrec.server.app import create_app
from whyrec.server.tokens import customer_token

TOKEN, KEY, SECRET, ORIGIN = "correct-horse", "shop-key", "s" * 32, "https://shop.test"
OWNER = {"Authorization": f"Bearer {TOKEN}"}


class Site:
    """A server, as the shop's back end and its shoppers' browsers call it."""

    def __init__(self, client):
        self.client = client

    def owner(self, method, path, **arguments):
        return self.client.request(method, f"/v1/{path}", headers=OWNER, **arguments)

    def get(self, path, customer=None, **query):
        query["key"] = KEY
        return self.client.get(f"/v1/public/{path}", params=query, headers=browser(customer))

    def list(self, customer=None, **query):
        return self.get("list", customer, **query).raise_for_status().json()

    def items(self, customer=None, **query):
        return [card["item"] for card in self.list(customer, **query)["recommendations"]]

    def send(self, customer, *events):
        return self.client.post(
            f"/v1/public/events?key={KEY}", json=events, headers=browser(customer)
        )

    def report(self):
        """Asking for it also stores all that was waiting."""
        return self.owner("GET", "report").raise_for_status().json()


def browser(customer=None):
    signed = {"Authorization": f"Bearer {customer_token(customer, SECRET)}"} if customer else {}
    return {"Origin": ORIGIN, "Sec-Fetch-Site": "cross-site", **signed}


@contextmanager
def public_site(folder, rate_limit=10_000, **arguments):
    public = PublicAccess(KEY, [ORIGIN], SECRET, rate_limit)
    app = create_app(folder, token=TOKEN, public=public, **arguments)
    with TestClient(app, base_url="http://localhost") as client:
        yield Site(client)
