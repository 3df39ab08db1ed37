"""What one use of `sql/analysis/group_scores.jinja` computes."""

from __future__ import annotations

from dataclasses import dataclass, replace

from oidsql.errors import OidsqlError
from oidsql.pipeline.ranking import Ranking
from oidsql.rules import Blend, Figure, Rules

# The steps of a curve that is resampled or drawn.
RESOLUTION = 100


@dataclass(frozen=True)
class Level:
    is_class: bool
    figure: Figure | Blend
    pools_recall: bool
    frequency: str | None


def _parts(figure: Figure | Blend) -> list[Figure]:
    return [figure] if isinstance(figure, Figure) else [part for part, _ in figure.parts]


def _by_class(figure: Figure | Blend) -> Figure | Blend:
    if isinstance(figure, Figure):
        return replace(figure, pooled=False)
    return replace(figure, parts=tuple((replace(part, pooled=False), weight) for part, weight in figure.parts))


def figure_named(rules: Rules, name: str | None) -> Figure | Blend:
    if name is None:
        return rules.headline
    figures = {figure.name: figure for figure in rules.figures if _parts(figure)[0].measure != "corloc"}
    if name not in figures:
        raise OidsqlError(
            f"There is no figure {name!r} to slice by. Under {rules.name} choose from: {', '.join(figures)}."
        )
    return figures[name]


class Measure:
    def __init__(
        self,
        rules: Rules,
        figure: str | None = None,
        *,
        overall: bool = True,
        per_class: bool = False,
        resamples: int = 0,
        seed: int = 0,
        is_grouped: bool = False,
        is_boosted: bool = False,
        is_drawn: bool = False,
        most_streams: int = 1,
    ) -> None:
        chosen = figure_named(rules, figure)
        parts = _parts(chosen)
        self.overall, self.per_class, self.seed = overall, per_class, seed
        self.most_streams = most_streams
        self.has_pool = overall and any(part.pooled for part in parts)
        self.ranks_pool = overall and any(part.pooled and not part.cap for part in parts)
        self.ranks_classes = per_class or not self.ranks_pool
        self.caps = sorted({part.cap for part in parts if part.cap})
        self.found_columns = [f"found_in_{cap}" for cap in self.caps]
        ranges = rules.primary_ranges if is_drawn else sorted({part.range for part in parts})
        # The relationship matchings count the same boxes twice.
        self.counted_ranges = ranges[:1] if rules.similarity == "box_pair" else ranges
        self.levels = [
            Level(
                is_class,
                _by_class(chosen) if is_class else chosen,
                self.ranks_pool and not is_class,
                parts[0].frequency,
            )
            for is_class in (False, True)
            if (per_class if is_class else overall)
        ]
        threshold = None if parts[0].threshold is None else rules.threshold_index(parts[0].threshold)
        self.ranking = Ranking(
            rules,
            ranges,
            rules.primary_threshold if is_drawn else threshold,
            resamples,
            is_grouped,
            is_boosted,
            RESOLUTION if resamples or is_drawn else None,
        )
