import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.deploy
ROOT = Path(__file__).parents[2]


def run(*words, cwd):
    ran = subprocess.run(words, cwd=cwd, env=environment(cwd), capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def environment(folder):
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("MIKADO_", "PYTHON", "GIT_"))}
    return kept | {"MIKADO_DATA_DIR": f"{folder}/data", "DOCKER_HOST": f"unix://{folder}/no-engine"}


def wheel(folder):
    run("venv/bin/pip", "wheel", "--no-deps", "--wheel-dir", "dist", ROOT, cwd=folder)
    [built] = (folder / "dist").iterdir()
    return built


def git_url(_):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_runs_the_demo_and_has_its_pages(source, tmp_path):
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    run("venv/bin/pip", "install", source(tmp_path), cwd=tmp_path)
    where = run("venv/bin/python", "-c", "import bot; print(bot.__file__)", cwd=tmp_path)
    assert where.startswith(str(tmp_path))
    assert "Done in" in run("venv/bin/mikado-bot", "demo", cwd=tmp_path)
    [templates] = tmp_path.glob("venv/lib/*/site-packages/bot/setup/templates")
    assert (templates / "form.html").is_file()
