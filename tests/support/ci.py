"""The shop with a CI, and no configuration."""

from tests.support import shop
from tests.support.scene import new_repository

TEST = "python3 -B -S -m unittest -q"


def open_with_ci(stage, jobs=None, *on, files=None, **options):
    repository = new_repository(stage.github, {".github/mikado.yml": None} | (files or {}))
    repository.ci.add_workflow("CI", jobs or {"test": [TEST]}, *on)
    return stage.open(repository=repository, **options)


def held(pr, files=shop.USE_PAYMENTS):
    """Push, and return the jobs, which stay queued."""
    pr.repository.ci.hold()
    return pr.repository.ci.jobs(pr.push(files))
