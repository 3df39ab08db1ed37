"""Renders the templates in `reports/`. HTML and SVG are escaped by default; Markdown through the `markdown` filter."""

from __future__ import annotations

import base64
import hashlib
import re
from functools import cache
from pathlib import Path

import jinja2

from oidsql.engine import database
from oidsql.engine.templates import RESOURCES, environment
from oidsql.model.errors import count
from oidsql.report.numbers import number
from oidsql.store.commit import replacing_file
from oidsql.version import __version__


def markdown(value: object) -> str:
    """Text that stays text in Markdown: no markup, link, mention or table cell can come of it."""
    return re.sub(
        r"[\\`*_{}\[\]<>|#@&~$!]|(?<=\w)\.(?=[A-Za-z])|:(?=\S)",
        lambda mark: f"&#{ord(mark[0])};",
        " ".join(str(value).split()),
    )


def _resource(name: str) -> str:
    return (RESOURCES / "reports" / name).read_text(encoding="utf-8")


def _script_hash() -> str:
    return base64.b64encode(hashlib.sha256(_resource("script.js").encode()).digest()).decode()


@cache
def _environment(*, escapes: bool) -> jinja2.Environment:
    pages = environment("reports", autoescape=escapes)
    pages.filters.update(number=number, markdown=markdown, counted=count)
    versions = {"oidsql": __version__, "DuckDB": database.VERSION}
    pages.globals.update(resource=_resource, script_hash=_script_hash, versions=versions)
    return pages


def render_page(template: str, **context: object) -> str:
    text = _environment(escapes=not template.endswith(".md")).get_template(template).render(context).strip() + "\n"
    # XML allows no control characters, and a name can have any.
    return re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", "\N{REPLACEMENT CHARACTER}", text)


def is_markdown(path: Path) -> bool:
    return path.suffix.lower() in (".md", ".markdown")


def save(path: Path, text: str) -> Path:
    with replacing_file(path) as staged:
        staged.write_bytes(text.encode(errors="replace"))
    return path
