import os
import tempfile
from pathlib import Path

import jinja2
import pytest

from oidsql.api.demo.build import build_demo


@pytest.fixture(scope="session", autouse=True)
def _keep_rendered_sql():
    """With RENDERED_SQL set to a folder, each template's shortest rendering is written there, for sqlfluff."""
    folder, render, shortest = os.environ.get("RENDERED_SQL"), jinja2.Template.render, {}

    def recording(template, *arguments, **context):
        text = render(template, *arguments, **context)
        shortest[template.name] = min(shortest.get(template.name, text), text, key=len)
        return text

    with pytest.MonkeyPatch.context() as patch:
        if folder:
            patch.setattr(jinja2.Template, "render", recording)
        yield
    for name, text in shortest.items():
        path = Path(folder, str(name))
        # Another worker may have left a shorter one.
        if path.suffix == ".sql" and not (path.exists() and len(path.read_text()) <= len(text)):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.with_suffix(f".{os.getpid()}").write_text(text + "\n")
            path.with_suffix(f".{os.getpid()}").replace(path)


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
