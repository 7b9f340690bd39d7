import os
from contextlib import ExitStack

import pytest

from tests.worker.agent.model_server import ModelServer
from tests.worker.agent.project import Project


@pytest.fixture(autouse=True)
def _no_settings_from_the_machine(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("MIKADO_", "OPENAI_", "ANTHROPIC_")) and name != "MIKADO_SANDBOX":
            monkeypatch.delenv(name)


@pytest.fixture(params=["anthropic", "openai"])
def provider(request):
    return request.param


@pytest.fixture
def serve():
    with ExitStack() as servers:
        yield lambda script: servers.enter_context(ModelServer(script))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
