"""`show` and `plot`."""

from __future__ import annotations

from typing import Any

import click

from oidsql import api
from oidsql.cli import options


@options.command()
@click.argument("run")
@click.argument("query")
@click.option("--out", metavar="FILE.html", required=True, help="The page to write.")
@options.of(api.Showing)
@options.late_images
@options.of(api.Resources)
def show(run: str, query: str, out: str, **given: Any) -> None:
    """Draw the boxes, detections or images of a query."""
    with api.open(run, **api.Resources.among(given).fields()) as opened:
        opened.read_beside(given["images"], None, given["encoding"])
        gallery = opened.show(query, **api.Showing.among(options.typed(given)).fields())
        click.echo(f"Wrote {gallery.save(out)}", err=True)


@options.command()
@click.argument("run")
@click.argument("kind", type=click.Choice(api.CHARTS))
@click.option("--out", metavar="FILE.svg", required=True, help="The chart to write.")
@options.of(api.Plotting)
@options.of(api.Resources)
def plot(run: str, kind: str, out: str, **given: Any) -> None:
    """Draw precision-recall curves, the confusion matrix or the calibration."""
    with api.open(run, **api.Resources.among(given).fields()) as opened:
        chart = opened.plot(kind, **api.Plotting.among(options.typed(given)).fields())
        click.echo(f"Wrote {chart.save(out)}", err=True)
