import gc
import hashlib
import json
import os
import re
import tempfile
from pathlib import Path

import pytest

from oidsql.api.demo.build import build_demo
from oidsql.engine.database import Database
from oidsql.engine.step import Step

# Text, quoted names and numbers. Renderings that differ only in these are one to a linter.
VALUES = re.compile(r"""--.*|'[^']*'|"[^"]*"|\d+""")
# The tests' libraries hold so many objects that collecting at the usual pace takes a tenth of their time.
gc.set_threshold(200_000, 50, 50)


@pytest.fixture(scope="session", autouse=True)
def _keep_rendered_sql():
    """With RENDERED_SQL set to a folder, each different rendering of each template is written there, for sqlfluff."""
    folder, render, seen = os.environ.get("RENDERED_SQL"), Step.__str__, set()

    def recording(step):
        text = render(step)
        if hash(text) in seen:
            return text
        seen.add(hash(text))
        shape = hashlib.sha256(VALUES.sub("", text).encode(errors="replace")).hexdigest()[:16]
        if not (path := Path(folder, step.path, f"{shape}.sql")).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, errors="replace")
        return text

    with pytest.MonkeyPatch.context() as patch:
        if folder:
            patch.setattr(Step, "__str__", recording)
        yield


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's folder. Tests only read it."""
    folder = tmp_path_factory.mktemp("demo") / "oidsql-demo"
    build_demo(folder)
    return folder


@pytest.fixture
def private_temp(tmp_path, monkeypatch):
    """An empty folder that stands as the system's temporary one, here and in child processes."""
    folder = tmp_path / "temp"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return folder


# These give their rows in the order of their inputs. Above anything else, only a sort restores an order.
KEEPS_ORDER = re.compile(
    r"PROJECTION|FILTER|UNNEST|UNION|STREAMING_\w+|\w*SCAN|READ_\w+|EMPTY_RESULT|RANGE|INOUT_FUNCTION"
)


def losing_order(plan):
    name = plan["name"].strip().upper().replace(" ", "_")
    if name == "ORDER_BY":
        return []
    children = plan["children"][-1:] if name == "CTE" else plan["children"]
    return [name] * (name != "CTE" and not KEEPS_ORDER.fullmatch(name)) + [
        found for child in children for found in losing_order(child)
    ]


@pytest.fixture(scope="session", autouse=True)
def _rows_are_numbered_in_order():
    """Threads mix up the rows of a plan that does not keep their order, but only those of a large input."""
    store, seen = Database.store, set()

    def checked(db, name, query, row_number="", *more):
        rows = store(db, name, query, row_number, *more)
        if row_number and (shape := hash(VALUES.sub("", text := str(query)))) not in seen:
            plan = json.loads(db.connection.execute(f"explain (format json) {text}").fetchall()[0][1])
            assert losing_order(plan[0]) == [], text
            seen.add(shape)
        return rows

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Database, "store", checked)
        yield
