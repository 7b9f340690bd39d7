import os

import pytest

from demo.github import GitHub


@pytest.fixture
def data_dir(tmp_path, monkeypatch):
    """The settings of this process: a data directory, and nothing else."""
    for name in [name for name in os.environ if name.upper().startswith("MIKADO_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("MIKADO_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/no-engine")
    (tmp_path / "data").mkdir()
    return tmp_path / "data"


@pytest.fixture
def github(tmp_path):
    with GitHub(tmp_path / "github", enterprise=True) as github:
        yield github


@pytest.fixture
def configure(data_dir, monkeypatch):
    def configure(**settings):
        for name, value in settings.items():
            monkeypatch.setenv(f"MIKADO_{name.upper()}", str(value))

    return configure


@pytest.fixture
def with_app(configure, github):
    app = github.app
    configure(github_url=github.url, app_id=app.id, private_key=app.private_key)
    configure(webhook_secret=app.webhook_secret)
