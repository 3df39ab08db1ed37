"""Renders the templates in `reports/`. HTML is escaped by default; Markdown through the `markdown` filter."""

from __future__ import annotations

import base64
import hashlib
import re
from decimal import Decimal
from functools import cache

import jinja2

from oidsql.engine.templates import RESOURCES, environment
from oidsql.model.reasons import EXPLANATIONS


def number(value: object, digits: int = 3) -> str:
    if value is None:
        return "\N{EN DASH}"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float | Decimal):
        return f"{value:,.{digits}f}".replace("-", "\N{MINUS SIGN}")
    return str(value)


def signed(value: float | None, digits: int = 3) -> str:
    return "+" * (value is not None and value >= 0) + number(value, digits)


def markdown(value: object) -> str:
    """Text that stays text in Markdown: no markup, link, mention or table cell can come of it."""
    return re.sub(
        r"[\\`*_{}\[\]<>|#@&~$!]|(?<=\w)\.(?=[A-Za-z])|:(?=\S)",
        lambda mark: f"&#{ord(mark[0])};",
        " ".join(str(value).split()),
    )


@cache
def _environment(*, is_html: bool) -> jinja2.Environment:
    pages = environment("reports", autoescape=is_html)
    pages.filters.update(number=number, signed=signed, markdown=markdown)
    pages.globals.update(explanations=EXPLANATIONS)
    return pages


def render_page(template: str, **context: object) -> str:
    if not template.endswith(".html"):
        return _environment(is_html=False).get_template(template).render(context) + "\n"
    style, script = ((RESOURCES / "reports" / name).read_text(encoding="utf-8") for name in ("style.css", "script.js"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return (
        _environment(is_html=True)
        .get_template(template)
        .render(context, style=style, script=script, script_hash=digest)
        + "\n"
    )
