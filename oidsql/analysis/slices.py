"""Builds the SQL of a slice from the user's expressions."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

import duckdb

from oidsql.analysis.measure import Measure
from oidsql.analysis.session import Session
from oidsql.dataset import GEOMETRY
from oidsql.errors import OidsqlError, QueryError
from oidsql.inputs import several
from oidsql.rules import RESAMPLES
from oidsql.templates import identifier

FEWEST_RESAMPLES, MOST_RESAMPLES = 8, 62
_INTERNAL = ("image_key", "class_key", "counted_lanes", "is_group_box")
_RESULTS = (
    "images",
    "boxes",
    "classes",
    "ap",
    "normalized_ap",
    "recall",
    "resample",
    "place",
    "margin",
    "difference",
    "low",
    "high",
    "scope",
)
_IMAGES, _CLASSES = "keyed_images as images", "keyed_classes as classes"


@dataclass
class Term:
    """A grouping expression or a condition. `reach` is explained in `sql/analysis/slice_rows.jinja`."""

    name: str
    key: str
    sql: str
    reach: str = "shared"
    is_by_image: bool = False


class Slice:
    def __init__(self, session: Session, where: str | None = None, by: str | Iterable[str] = ()) -> None:
        session.need_run("slices")
        self.session, self.db = session, session.db
        self.uses: set[str] = set()
        texts = several(by)
        self.box_columns: dict[str, str] = {}
        if texts or where:
            columns = session.columns("from slice_boxes")
            self.box_columns = {name: kind for name, kind in columns.items() if name not in (*_INTERNAL, *GEOMETRY)}
        self.blanks = "".join(f", null::{kind} as {identifier(name)}" for name, kind in self.box_columns.items())
        self.terms = [self._term("--by", text, f"by_{index}") for index, text in enumerate(texts)]
        self.conditions = [self._term("--where", part, "") for part in self._conjuncts(where)] if where else []
        taken = set(_RESULTS)
        for term in self.terms:
            while term.name.lower() in taken:
                term.name = f"by_{term.name}"
            taken.add(term.name.lower())

    def _conjuncts(self, where: str) -> list[str]:
        """A condition's top-level parts, so that `IsOccluded = 1 and weather = 'rain'` keeps each at its own reach."""
        sql = self._parse("--where", where)[0]
        if not sql.startswith("("):
            return [sql]
        parts, depth, start = [], 0, 1
        for token in re.finditer(r"""'[^']*'|"[^"]*"|[()]| AND | BETWEEN """, sql):
            depth += {"(": 1, ")": -1}.get(token[0], 0)
            if (depth == 1 and token[0] == " BETWEEN ") or (depth == 0 and token.end() < len(sql)):
                return [sql]
            if depth == 1 and token[0] == " AND ":
                parts.append(sql[start : token.start()])
                start = token.end()
        return [*parts, sql[start:-1]] if parts else [sql]

    @staticmethod
    def _parse(flag: str, text: str) -> tuple[str, str]:
        """The expression as DuckDB writes it, which is one expression and no more, and the name of its column."""
        named = re.fullmatch(r'(?is)(.+?)\s+as\s+(\w+|"[^"]+")\s*', text) if flag == "--by" else None
        try:
            sql = str(duckdb.SQLExpression(named[1] if named else text))
        except duckdb.Error as error:
            raise OidsqlError(
                f"{flag} {text!r} is not one SQL expression ({str(error).splitlines()[0]}).\n"
                'Put a column name that has spaces, or that is an SQL word, in "double quotes".'
            ) from None
        name = named[2] if named else text.strip()
        return sql, name[1:-1] if re.fullmatch(r'"[^"]+"', name) else name

    def _binds(self, sql: str, scope: str) -> bool:
        try:
            self.session.columns(f"select ({sql}) from {scope}")
        except QueryError:
            return False
        return True

    def _term(self, flag: str, text: str, key: str) -> Term:
        sql, name = self._parse(flag, text)
        term = Term(name, key, sql)
        if not key:
            sql = term.sql = f"({sql})::boolean"
        joined = f"inner join {_IMAGES} using (image_key) inner join {_CLASSES} using (class_key)"
        self._check(flag, text, f"select 1 from slice_boxes as boxes {joined} where ({sql}) is null")
        words = set(re.findall(r"\w+", sql.lower()))
        # Only a table with a column that the text could name is worth joining.
        for table in ("images", "classes"):
            names = self.session.columns(f"from keyed_{table}")
            if table in words or any(words.issuperset(re.findall(r"\w+", column.lower())) for column in names):
                self.uses.add(table)
        if self._binds(sql, _IMAGES):
            term.is_by_image = True
        elif not self._binds(
            sql, f"(select image_key, class_key, {', '.join(GEOMETRY)} from slice_boxes) as boxes {joined}"
        ):
            only_boxes = self._binds(sql, f"(select * exclude ({', '.join(GEOMETRY)}) from slice_boxes) as boxes")
            is_blind = (
                only_boxes
                or self.session.fetch(self.db.sql("analysis/hides_nulls", sql=sql, blanks=self.blanks))[0][
                    "hides_nulls"
                ]
            )
            term.reach = "box" if is_blind else "mixed"
        return term

    def _check(self, flag: str, text: str, query: str) -> None:
        try:
            self.session.columns(query)
        except QueryError as error:
            tables = {"box": "slice_boxes", "image": "keyed_images", "class": "keyed_classes"}
            listing = "\n".join(
                f"  {kind}: "
                f"{', '.join(name for name in self.session.columns(f'from {table}') if name not in _INTERNAL)}"
                for kind, table in tables.items()
            )
            fault = str(error).splitlines()[0].removeprefix("Binder Error: ").replace("WHERE clause", "A slice")
            raise OidsqlError(
                f"{flag} {text!r}: {fault}\nText goes in 'single quotes'. The columns are:\n{listing}"
            ) from None

    def keys(self, *, per_class: bool) -> list[str]:
        """The columns that tell the result's rows apart."""
        return [*(self._name(term, per_class) for term in self.terms), *(("label", "name") if per_class else ())]

    @staticmethod
    def _name(term: Term, per_class: bool) -> str:
        return f"by_{term.name}" if per_class and term.name.lower() in ("label", "name") else term.name

    def sql(
        self,
        figure: str | None = None,
        *,
        per_class: bool = False,
        overall: bool | None = None,
        resamples: int = 0,
        seed: int = 0,
    ) -> str:
        """One row for each group or, with `resamples`, for each resample of it."""
        if resamples and not FEWEST_RESAMPLES <= resamples <= MOST_RESAMPLES:
            raise OidsqlError(f"--resamples is {resamples}, but must be from {FEWEST_RESAMPLES} to {MOST_RESAMPLES}.")
        every = [*self.terms, *self.conditions]
        measure = Measure(
            self.session.rules,
            figure,
            overall=not per_class if overall is None else overall,
            per_class=per_class,
            resamples=resamples,
            seed=int(seed),
            is_grouped=any(term.reach != "shared" for term in self.terms),
            is_boosted=any(term.reach != "shared" for term in every),
            most_streams=self.session.most_groups if any(term.reach != "box" for term in self.terms) else 1,
        )
        terms = [Term(self._name(term, per_class), term.key, term.sql, term.reach) for term in self.terms]
        return self.session.ranked("analysis/slice", measure.ranking, terms=terms, measure=measure, **self._context())

    def _context(self) -> dict[str, object]:
        is_by_image = all(term.is_by_image for term in (*self.terms, *self.conditions))
        return {"conditions": self.conditions, "uses": self.uses, "blanks": self.blanks, "is_by_image": is_by_image}

    def digest(self) -> object:
        """Equal for two runs only if the slice divides their ground truth alike."""
        if not self.terms and not self.conditions:
            return None
        measure = Measure(self.session.rules)
        return self.session.fetch(
            self.db.sql("analysis/slice_digest", terms=self.terms, measure=measure, **self._context())
        )

    def with_intervals(
        self, figure: str | None = None, *, per_class: bool = False, resamples: int = RESAMPLES, seed: int = 0
    ) -> str:
        return self.db.sql(
            "analysis/intervals",
            estimates=self.sql(figure, per_class=per_class),
            resamples=self.sql(figure, per_class=per_class, resamples=resamples or -1, seed=seed),
            keys=self.keys(per_class=per_class),
        )
