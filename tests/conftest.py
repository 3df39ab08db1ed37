import tempfile

import pytest

from oidsql.demo.build import build


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's folder. Tests only read it."""
    folder = tmp_path_factory.mktemp("demo") / "oidsql-demo"
    build(folder)
    return folder


@pytest.fixture
def private_temp(tmp_path, monkeypatch):
    """An empty folder that stands as the system's temporary one, here and in child processes."""
    folder = tmp_path / "temp"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return folder
