"""The stand-in for GitHub with a bot of its own."""

import time
from contextlib import ExitStack, contextmanager

from demo.github import GitHub
from demo.launcher import Launcher
from tests.support.redis_server import RedisServer
from tests.support.scene import Scene


class Stage:
    def __init__(self, github, launcher, redis):
        self.github, self.launcher, self.redis = github, launcher, redis
        self.scenes = []

    def open(self, *arguments, **options):
        self.scenes.append(Scene.open(self.github, *arguments, **options))
        return self.scenes[-1]

    def close_scenes(self):
        scenes, self.scenes = self.scenes, []
        for scene in scenes:
            scene.close()

    def lend(self):
        """A fixture's body: serve one of many tests, clean up, and fail if the bot crashed."""
        before = len(self.logs)
        yield self
        self.github.faults.clear()
        logged = self.logs[before:]
        print(logged)
        self.close_scenes()
        assert "Traceback" not in logged, "the bot logged a traceback"

    def rest(self, seconds=1):
        """Wait until the bot has made no request for that long."""
        self.github.webhooks.flush()
        seen = -1
        while seen != (seen := len(self.github.requests) + len(self.github.pushes)):
            time.sleep(seconds)

    @property
    def logs(self):
        return "".join(process.log for process in self.launcher.processes)


@contextmanager
def staged(folder, *, workers=0, variables=None, **settings):
    """An embedded bot, or with `workers` a receiver and that many workers over Redis."""
    variables = {"MIKADO_SWEEP_SECONDS": "3600", **(variables or {})}
    variables |= {f"MIKADO_{name.upper()}": str(value) for name, value in settings.items()}
    with ExitStack() as stack:
        github = stack.enter_context(GitHub(folder / "github"))
        github.faults.requests_per_hour = 1_000_000
        redis = stack.enter_context(RedisServer(folder)) if workers else None
        variables |= {"MIKADO_REDIS_URL": redis.url} if redis else {}
        launcher = stack.enter_context(Launcher(github, folder / "bot", variables=variables))
        for number in range(workers):
            launcher.worker({"MIKADO_DATA_DIR": str(folder / f"worker-{number}")})
        launcher.serve()
        stage = Stage(github, launcher, redis)
        yield stage
        stage.close_scenes()
        assert not [token for token in github.tokens if token in stage.logs]
