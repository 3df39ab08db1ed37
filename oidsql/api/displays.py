"""What shows itself in a notebook, and can be saved: a chart, and a gallery of pictures."""

from pathlib import Path
from typing import Annotated

from oidsql.engine.relations import AllRows
from oidsql.model.errors import OidsqlError
from oidsql.model.options import File, Option, Options, Several, several
from oidsql.questions.calibration import Calibration
from oidsql.questions.runs.session import Session

CHARTS = ("curves", "matrix", "calibration")


class Showing(Options, frozen=True):
    image_folder: Annotated[File, Option("The image files, to draw over them.", "DIR")] = None
    whole_images: Annotated[bool, Option("Draw each image whole, in place of a crop for each row.", type=bool)] = False
    limit: Annotated[int, Option("The most rows to draw.", type=int)] = 60


class Plotting(Options, frozen=True):
    classes: Annotated[
        Several, Option("A class of the curves or the matrix. Repeatable.", "NAME", is_repeatable=True)
    ] = ()
    score: Annotated[float | None, Option("The matrix's lowest score. By default, that of best F1.", type=float)] = None


class Chart:
    """Made by `Run.plot`. Its `svg` needs no style sheet."""

    def __init__(self, session: Session, kind: str, options: Plotting) -> None:
        from oidsql.report import charts
        from oidsql.report.pages import render_page

        if kind not in CHARTS:
            raise OidsqlError(f"There is no chart {kind!r}. Choose from: {', '.join(CHARTS)}.")
        session.need_run("charts")
        named = [str(name) for name in several(options.classes)]
        if (named and kind == "calibration") or (options.score is not None and kind != "matrix"):
            raise OidsqlError(
                f"{'--score' if options.score is not None else '--classes'} has no effect on {kind}. Leave it out."
            )
        class_rows = session.rows(AllRows("class_metrics"))
        if kind == "calibration":
            content: object = session.rows(Calibration().step(session))
        elif kind == "matrix":
            labels = [
                row["label"] for row in charts.chosen_classes(class_rows, named, charts.MOST_IN_HEAT_MAP) if named
            ]
            content = charts.heat_map(session, options.score, labels)
        else:
            paths, chosen = charts.curve_paths(session), charts.chosen_classes(class_rows, named, charts.MOST_CURVES)
            content = [(row["name"], paths.get(row["label"], "M0 100")) for row in chosen]
        others = sum(row["boxes"] > 0 for row in class_rows) * (not named)
        self.svg = render_page("chart.svg", kind=kind, content=content, protocol=session.protocol, classes=others)

    def save(self, path: str | Path) -> Path:
        from oidsql.report.pages import save

        if Path(path).suffix.lower() != ".svg":
            raise OidsqlError(f"A chart is saved as SVG, so {path} must end in .svg.")
        return save(Path(path), self.svg)

    def _repr_svg_(self) -> str:
        return self.svg


class Gallery:
    """Made by `Run.show`."""

    def __init__(self, session: Session, query: str, options: Showing) -> None:
        from oidsql.report.gallery import gallery_of

        folder = Path(options.image_folder) if options.image_folder else None
        found = gallery_of(session, query, folder, whole_images=options.whole_images, limit=options.limit)
        self._context = {"gallery": found, "query": query, "protocol": session.protocol}

    def save(self, path: str | Path) -> Path:
        """As one offline HTML file."""
        from oidsql.report.pages import render_page, save

        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise OidsqlError(f"A gallery is saved as a page, so {path} must end in .html.")
        return save(Path(path), render_page("gallery.html", **self._context))

    def _repr_html_(self) -> str:
        from oidsql.report.pages import render_page

        return render_page("notebook/gallery.html", **self._context)
