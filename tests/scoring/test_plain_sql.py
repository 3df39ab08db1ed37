"""The manual's one query gives the product's figure."""

import random
import re

import duckdb
import pytest
from support import ROOT, random_scene

(QUERY,) = re.findall(r"```sql\n(.+?)```", (ROOT / "docs" / "plain-sql.md").read_text(), re.DOTALL)


def test_it_is_short():
    assert len(QUERY.splitlines()) < 80


@pytest.mark.parametrize("seed", range(6))
def test_it_agrees_on_random_inputs(seed, tmp_path, monkeypatch):
    generator, scene = random.Random(seed), random_scene(tmp_path, seed, groups=0.5)
    scene.labels += [[f"empty{number}", "Animal", 0] for number in range(3)]
    scene.predictions += [[f"empty{number}", "Dog", 0.8, 0, 1, 0, number] for number in range(3)]
    for image, label, left, right, top, bottom, *_ in generator.sample(scene.boxes, 30):
        scene.boxes.append([image, label, left + 0.02, right + 0.02, top, bottom, generator.randrange(2), 0])
        scene.predictions.append([image, label, generator.random(), left, (left + right) / 2, top, (top + bottom) / 2])
    for row in scene.predictions:
        row[2] = round(row[2], 1 if seed % 2 else 9)
    run = scene.evaluate(out=tmp_path / "run")
    monkeypatch.chdir(run.path)
    assert duckdb.connect().execute(QUERY).fetchone()[0] == pytest.approx(run.headline, abs=1e-12)
