"""Time every feature through Python, the command line and HTTP, on a small and a large shop.

    python -m benchmarks.interfaces DATA [small|large ...]

The small shop is Amazon's magazines. The large one is synthetic, with the magazines' review texts.
No setting was chosen on either. Each call is for another customer or product, drawn at random.
Warming covers half of the large shop's reviews, so its calls often have a card to prepare.
"""

import json
import os
import random
import resource
import statistics
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import httpx
import polars as pl

import whyrec
from benchmarks import synthetic
from benchmarks.serving import TOKEN, serving
from benchmarks.timing import WHYREC, process, seconds, show

CALLS, SLOW_CALLS = 30, 3
REVIEWS, EVENTS, USERS, ITEMS = 200_000, 1_000_000, 40_000, 4_000
NEEDS = ["good recipes", "not too many ads", "interesting for kids", "beautiful photographs"]
QUESTIONS = ["are there many ads?", "did it arrive on time?", "is it worth the price?"]
# Each feature's method, command and route.
INTERFACES = {
    "recommend": ("recommend", "recommendations"),
    "similar": ("similar", "similar"),
    "together": ("together", "together"),
    "rerank": ("rerank", "rerank"),
    "explain": ("explain", "explanation"),
    "item": ("item", "item"),
    "quotes": ("quotes", "quotes"),
    "ask": ("ask", "ask"),
    "trends": ("trends", "trends"),
    "add_reviews": ("add", "reviews"),
    "add_events": ("add", "events"),
    "update_items": ("stock", "items"),
}


def requests(users, reviewed, rng):
    """For each feature, a method and its arguments for one more call."""
    user, items = rng.choice(users), rng.sample(reviewed, 20)
    item, question = items[0], rng.choice(QUESTIONS)
    review = {"user": user, "item": item, "rating": 2, "text": f"Too many ads in {rng.random()}."}
    return {
        "a list": ("recommend", {"user": user}),
        "buy again": ("recommend", {"user": user, "repeats": "include"}),
        "a need": ("recommend", {"user": user, "need": rng.choice(NEEDS)}),
        "similar": ("similar", {"item": item}),
        "together": ("together", {"items": items[:2]}),
        "rerank 20": ("rerank", {"user": user, "items": items}),
        "explain": ("explain", {"user": user, "item": item}),
        "an item's points": ("item", {"item": item}),
        "quotes": ("quotes", {"item": item}),
        "ask of one item": ("ask", {"question": question, "item": item}),
        "ask of all items": ("ask", {"question": question}),
        "trends": ("trends", {}),
        "post a review": ("add_reviews", [review]),
        "post an event": ("add_events", [{"user": user, "item": item, "event": "view"}]),
        "post stock": ("update_items", [{"item": item, "available": True}]),
    }


def in_python(model, method, given):
    call = getattr(model, method)
    return seconds(partial(call, given) if isinstance(given, list) else partial(call, **given))


def over_http(client, method, given):
    route = f"/v1/{INTERFACES[method][1]}"
    send = partial(client.post, json=given) if isinstance(given, list) else client.get
    return seconds(
        lambda: send(route, params=None if isinstance(given, list) else given).raise_for_status()
    )


def on_command_line(folder, method, given):
    if isinstance(given, list):
        rows = folder.with_name("rows.jsonl")
        rows.write_text("\n".join(map(json.dumps, given)), "utf-8")
        flags = {"add_reviews": ["--reviews"], "add_events": ["--events"], "update_items": []}
        arguments = [*flags[method], rows]
    else:
        options = dict(given)
        leading = next((name for name in ("question", "items", "item") if name in options), None)
        value = options.pop(leading, [])
        arguments = value if isinstance(value, list) else [value]
        arguments += [f"--{name}={value}" for name, value in options.items()]
    return process(*WHYREC, INTERFACES[method][0], folder, *arguments)


def time_features(folder):
    model, rng = whyrec.load(folder), random.Random(0)
    reviewed = model.data.corpus.reviews["item"].unique().sort().to_list()
    draw = partial(requests, model.users, reviewed, rng)
    show("load and warm, in Python", seconds(model.warm))
    started = time.perf_counter()
    with serving(folder) as (port, server):
        show("whyrec serve, until it listens", time.perf_counter() - started, resident(server))
        print(f"{'':20}{'Python, ms':>18}{'HTTP, ms':>18}{'command':>16}")
        print(f"{'':20}{'median    most':>18}{'median    most':>18}{'s      GB':>16}")
        headers, url = {"Authorization": f"Bearer {TOKEN}"}, f"http://127.0.0.1:{port}"
        with httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=120) as client:
            for name in draw():
                line = f"{name:20}"
                for call in (partial(in_python, model), partial(over_http, client)):
                    count = SLOW_CALLS if name == "trends" else CALLS
                    took = [1e3 * call(*draw()[name]) for _ in range(count)]
                    line += f"{statistics.median(took):10.1f}{max(took):8.0f}"
                took, memory = on_command_line(folder, *draw()[name])
                print(f"{line}{took:8.1f}{memory:8.2f}", flush=True)
        python = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(f"Memory at the end: Python {python:.2f} GB, the server {resident(server):.2f} GB")
    # These come last, since they prepare every product's card.
    for name, explain in (("lists", False), ("cards", True)):
        took = seconds(partial(model.recommend_all, explain=explain))
        show(f"{name} for all customers", took, note=f"{len(model.users) / took:,.0f} a second")


def resident(server):
    return server.memory_info().rss / 2**30


def small_shop(data, work):
    reviews = data / "raw/Magazine_Subscriptions_5.json.gz"
    return [reviews, "--items", data / "raw/meta_Magazine_Subscriptions.json.gz"]


def large_shop(data, work):
    texts = whyrec.read_corpus(small_shop(data, work)[0]).reviews.select("rating", "text")
    reviews = synthetic.interactions(REVIEWS, USERS, ITEMS).drop("rating")
    drawn = texts.sample(len(reviews), with_replacement=True, seed=0)
    pl.concat([reviews, drawn], how="horizontal").write_parquet(work / "reviews.parquet")
    synthetic.events(EVENTS, USERS, ITEMS).write_parquet(work / "events.parquet")
    return [work / "reviews.parquet", "--interactions", work / "events.parquet"]


def main(data, *sizes):
    shops = {"small": small_shop, "large": large_shop}
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        os.environ |= {"WHYREC_CACHE": f"{work}/cache", "NUMBA_CACHE_DIR": f"{work}/compiled"}
        fit = [*WHYREC, "fit", *small_shop(Path(data), work), "--out", work / "first"]
        show("the small shop's first fit after installing", *process(*fit))
        for size in sizes or shops:
            print(f"\nThe {size} shop")
            inputs, folder = shops[size](Path(data), work), work / size
            show(
                "whyrec fit, text already read", *process(*WHYREC, "fit", *inputs, "--out", folder)
            )
            time_features(folder)
            show("whyrec refit", *process(*WHYREC, "refit", folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
