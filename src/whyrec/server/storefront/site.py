"""The sample shop's back end: its pages, its sign-in and its cart.

It does what a real shop's back end does for whyrec. It signs a token for the customer who is signed
in, and it passes on their orders. Anyone may sign in as any of the sample customers.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qs, urlencode
from uuid import uuid4

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.templating import Jinja2Templates
from starlette.types import ASGIApp

from whyrec.errors import UnknownItemError
from whyrec.explain.results import ItemProfile

if TYPE_CHECKING:
    from whyrec import Recommender

HERE = Path(__file__).parent
COOKIE = "whyrec-sample-shop"
PRODUCTS_LISTED = 200
CART_SIZE = 20


def create_storefront(
    model: "Recommender",
    *,
    service_url: str,
    public_key: str,
    sign: Callable[[str], str],
    customers: Sequence[str],
) -> ASGIApp:
    """`sign` makes a customer's token. Only `customers` can sign in."""
    shop = _Shop(model, service_url, public_key, sign, customers)
    routes = [
        Route("/", shop.home),
        Route("/products/{item:path}", shop.product),
        Route("/cart", shop.cart),
        Route("/cart", shop.add_to_cart, methods=["POST"]),
        Route("/order", shop.order, methods=["POST"]),
        Route("/sign-in", shop.sign_in, methods=["POST"]),
        Mount("/", StaticFiles(directory=HERE / "static")),
    ]
    hosts = Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
    return Starlette(routes=routes, middleware=[hosts])


class _Shop:
    def __init__(
        self,
        model: "Recommender",
        service_url: str,
        public_key: str,
        sign: Callable[[str], str],
        customers: Sequence[str],
    ) -> None:
        self._model = model
        self._sign = sign
        self._customers = customers
        self._templates = Jinja2Templates(HERE / "templates")
        self._templates.env.globals.update(service=service_url, key=public_key, customers=customers)
        # The widgets need no more of a shop's policy than this.
        self._policy = f"default-src 'self' {service_url}; img-src *; frame-ancestors 'none'"

    def home(self, request: Request) -> Response:
        listed = [found for found in self._model.search("", PRODUCTS_LISTED) if found.available]
        products = sorted(listed, key=lambda found: found.title or found.item)
        return self._page(request, "home.html", products=products)

    def product(self, request: Request) -> Response:
        product = self._product(request.path_params["item"])
        return self._page(request, "product.html", product=product)

    def cart(self, request: Request) -> Response:
        products = [self._product(item) for item in self._session(request)[1]]
        return self._page(request, "cart.html", products=products)

    def add_to_cart(self, request: Request) -> Response:
        customer, cart = self._session(request)
        added = self._product(request.query_params.get("item", "")).item
        return _redirect("/cart", customer, list(dict.fromkeys([*cart, added]))[-CART_SIZE:])

    def order(self, request: Request) -> Response:
        customer, cart = self._session(request)
        if customer and cart:
            line = {"user": customer, "event": "purchase", "order": uuid4().hex}
            self._model.add_events([{**line, "item": item} for item in cart])
        return _redirect("/cart?ordered", customer, [])

    def sign_in(self, request: Request) -> Response:
        """A name that is not a sample customer's signs out."""
        return _redirect("/", request.query_params.get("customer", ""), self._session(request)[1])

    def _session(self, request: Request) -> tuple[str, list[str]]:
        """Who is signed in, if anyone, and what is in the cart."""
        origin = request.headers.get("origin", "")
        if request.method == "POST" and origin != f"http://{request.url.netloc}":
            raise HTTPException(403, "Only the shop's own pages may send its forms.")
        session = parse_qs(request.cookies.get(COOKIE, ""))
        customer = session.get("customer", [""])[0]
        return customer if customer in self._customers else "", session.get("item", [])

    def _product(self, item: str) -> ItemProfile:
        try:
            return self._model.item(item, sentences=0)
        except UnknownItemError as error:
            raise HTTPException(404, "There is no such product.") from error

    def _page(self, request: Request, template: str, **context: Any) -> Response:
        customer, cart = self._session(request)
        context |= {"customer": customer, "token": customer and self._sign(customer), "cart": cart}
        # A page that holds a customer's token must not be kept for anyone else.
        headers = {"Cache-Control": "no-store", "Content-Security-Policy": self._policy}
        return self._templates.TemplateResponse(request, template, context, headers=headers)


def _redirect(path: str, customer: str, cart: list[str]) -> Response:
    response = RedirectResponse(path, 303)
    session = urlencode({"customer": customer, "item": cart}, doseq=True)
    response.set_cookie(COOKIE, session, httponly=True, samesite="strict")
    return response
