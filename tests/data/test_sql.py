import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest

from whyrec.data import SqlQuery, read_corpus
from whyrec.errors import InputError, MissingExtraError

PASSWORD = "hunter2"
SHOP = """
CREATE TABLE reviews (
    customer_id bigint, sku text, stars numeric, created_at timestamptz, body text
);
INSERT INTO reviews VALUES
    (76561198000000001, '007', 4.5, '2024-01-31 12:00:00+02:00', 'Café'),
    (NULL, '7', 2, NULL, NULL);
CREATE TABLE products (sku text, brand text);
INSERT INTO products VALUES ('007', 'Acme'), ('7', 'Boss');
"""
ROWS = [
    (0, "76561198000000001", "007", 4.5, datetime(2024, 1, 31, 10), None, "Café"),
    (1, None, "7", 2, None, None, None),
]


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "shop #1.db")) as database:
        database.executescript(SHOP)
    return path


@pytest.fixture(scope="module")
def postgres():
    """The URL of a new server that listens only on a Unix socket in its own folder."""
    debian = os.pathsep.join(map(str, Path("/usr/lib/postgresql").glob("*/bin")))
    pg_ctl = shutil.which("pg_ctl") or shutil.which("pg_ctl", path=debian)
    if os.environ.get("WHYREC_REQUIRE_POSTGRES") == "1":
        assert pg_ctl, "WHYREC_REQUIRE_POSTGRES is set, but PostgreSQL is not installed"
        import psycopg
    else:
        psycopg = pytest.importorskip("psycopg", reason="the postgres extra is not installed")
        if not pg_ctl:
            pytest.skip("PostgreSQL is not installed")

    # PostgreSQL does not run as root, and a socket's path must be short.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)

        def control(*arguments):
            command = [pg_ctl, "-s", "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True)

        control("initdb", "-o", "-U shop -A password --pwfile password -E UTF8 --no-locale -N")
        control("start", "-l", "log", "-o", f"-k {folder} -c listen_addresses=''")
        try:
            url = f"postgresql://shop:{PASSWORD}@/postgres?host={folder}"
            with psycopg.connect(url) as database:
                database.execute(SHOP)
            yield url
        finally:
            control("stop", "-m", "immediate")


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    return request.getfixturevalue(request.param)


def test_a_query_reads_like_a_file(database):
    items = SqlQuery(database, "SELECT * FROM products")
    corpus = read_corpus(database, query="SELECT * FROM reviews;", items=items)
    assert corpus.reviews[:, :7].rows() == ROWS
    assert corpus.items["brand"].to_list() == ["Acme", "Boss"]
    assert PASSWORD not in json.dumps(corpus.report) + repr(items)


def test_a_query_cannot_change_the_database(database):
    for query in ("DELETE FROM reviews RETURNING *", "SELECT 1; COMMIT; DELETE FROM reviews"):
        with pytest.raises(InputError):
            read_corpus(database, query=query)
    assert read_corpus(database, query="SELECT * FROM reviews").reviews[:, :7].rows() == ROWS


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (None, "--query"),
        ("SELECT * FROM nowhere", "nowhere"),
        ("SELECT * FROM reviews WHERE sku LIKE 'x%'", "has no rows"),
    ],
)
def test_a_bad_query_gets_one_line(database, query, message):
    with pytest.raises(InputError, match=message) as error:
        read_corpus(database, query=query)
    assert "\n" not in str(error.value)


def test_a_lone_sqlite_table_needs_no_query(sqlite):
    with closing(sqlite3.connect(sqlite)) as database:
        database.execute("DROP TABLE products")
    assert read_corpus(sqlite).reviews[:, :7].rows() == ROWS


@pytest.mark.parametrize("password", ["wrong-secret", "secret%zz", "a/secret", "a@secret"])
def test_no_message_shows_a_password(postgres, password):
    with pytest.raises(InputError) as error:
        read_corpus(postgres.replace(PASSWORD, password), query="SELECT 1")
    assert "secret" not in str(error.value)


def test_the_missing_extra_is_named(postgres, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(MissingExtraError, match="'postgres' extra"):
        read_corpus(postgres, query="SELECT 1")
