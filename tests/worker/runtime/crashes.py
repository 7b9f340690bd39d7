"""Kills the bot at its outside effects, and compares what comes of it with an undisturbed run."""

import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from demo.github import BAD_GATEWAY, HANG_UP
from tests.support.scene import Scene, marker, new_repository

KILLS = ("before", "after")


@dataclass
class Lane:
    """One repository, in which a script is played and the bot's effects meet one fate."""

    script: object
    # "before" or "after" kills the bot, "lost" loses the answer, and "wiped" all that Redis has.
    fate: str | None = None
    exceptions: dict = field(default_factory=dict)  # other fates, by the effect's number
    met: list = field(default_factory=list)
    struck: list = field(default_factory=list)
    repository: object = None
    prepare: object = None  # runs undisturbed, and gives the script its stage


class Saboteur:
    """Strikes each effect once. One kill serves all the lanes that are held at an effect."""

    def __init__(self, stage, lanes):
        self._stage, self._lanes = stage, lanes
        self._changed = threading.Condition()
        self._held = set()
        self._fates = {}
        self.kills = 0

    def play(self, outcome_of=None):
        """The outcome of each lane."""
        github, launcher = self._stage.github, self._stage.launcher
        for lane in self._lanes:
            lane.repository = new_repository(github)
        places = [
            lane.prepare(github, lane.repository) if lane.prepare else lane.repository
            for lane in self._lanes
        ]
        self._stage.rest()
        github.faults.on_effect = self._on_effect
        with ThreadPoolExecutor(len(self._lanes)) as people:
            runs = [
                people.submit(lane.script, github, place)
                for lane, place in zip(self._lanes, places, strict=True)
            ]

            def all_are_held():
                pairs = zip(self._lanes, runs, strict=True)
                doomed = (lane for lane, run in pairs if lane.fate in KILLS and not run.done())
                return all(id(lane) in self._held for lane in doomed)

            while self._held or not all(run.done() for run in runs):
                with self._changed:
                    if not self._changed.wait_for(lambda: self._held, 0.1):
                        continue
                    self._changed.wait_for(all_are_held, 6)
                    launcher.processes[-1].kill()
                    self.kills += 1
                    self._held.clear()
                    self._changed.notify_all()
                launcher.serve()
        github.faults.on_effect = None
        return [(outcome_of or outcome)(run.result()) for run in runs]

    def _on_effect(self, effect):
        lane = self._lane_of(effect.request)
        if lane is None:
            return None
        with self._changed:
            fate = self._fate_now(lane, effect)
            if fate is None:
                return None
            lane.struck.append(effect.kind)
            if fate == "lost":
                return (HANG_UP, BAD_GATEWAY)[len(lane.struck) % 2]
            if fate == "wiped":
                self._stage.redis.client.flushall()
                return None
            kills = self.kills
            self._held.add(id(lane))
            self._changed.notify_all()
            self._changed.wait_for(lambda: self.kills > kills)
            return HANG_UP

    def _fate_now(self, lane, effect):
        if effect.moment == "after":
            return self._fates.pop(id(effect.request), None)
        identity = _identity(effect, lane.repository)
        if identity in lane.met:
            return None
        lane.met.append(identity)
        fate = lane.exceptions.get(len(lane.met), lane.fate)
        if fate == "before":
            return fate
        self._fates[id(effect.request)] = fate
        return None

    def _lane_of(self, request):
        path = request.path
        if path == "/graphql":
            pull = json.loads(request.body)["variables"]["id"]
            read = (e for e in self._stage.github.requests if isinstance(e.answer.body, dict))
            path = next(e.path for e in read if e.answer.body.get("node_id") == pull)
        name = re.search(r"acme/shop-\d+", path)[0]
        return next((lane for lane in self._lanes if lane.repository.full_name == name), None)


def _identity(effect, repository):
    """The same for an effect and its repetition, although a commit made again has a new sha."""
    if effect.kind == "push":
        # A kill loses the build of a scratch commit, so the next life pushes another.
        lasting = sorted(item for item in repository.refs.items() if "/scratch/" not in item[0])
        return "push", all("/scratch/" in ref for ref in effect.refs), tuple(lasting)
    return effect.kind, effect.request.path, plain(effect.request.body.decode(), ids=False)


def plain(text, *, ids=True):
    """Without what differs between any two runs."""
    text = re.sub(r"shop-\d+", "shop", text)
    text = re.sub(r"\b\d+(\.\d+)? ?s\b", "SECONDS", text)
    return re.sub(r"\b[0-9a-f]{7,40}\b", "ID", text) if ids else text


def outcome(threads):
    pr = threads[-1]
    commits = pr.log("%H")
    said = [comment for thread in threads for comment in thread.pull.comments]
    place = {comment.id: at for at, comment in enumerate(c for c in said if not marker(c))}
    return {
        "commits": [plain(pr.repository.git("show", "--format=%an%n%B", sha)) for sha in commits],
        "saved": sorted(plain(ref) for ref in pr.repository.refs),
        "conversation": [
            (plain(c.body), len(c.reactions), place.get((marker(c) or {}).get("command")))
            for c in said
            if not _is_status(c)
        ],
        "status": [plain(comment.body) for comment in said if _is_status(comment)],
        "checks": sorted(
            (commits.index(run.head_sha), run.name, run.conclusion) for run in pr.repository.checks
        ),
        "pulls": [(pull.title, pull.draft) for pull in pr.repository.pull_requests],
    }


def _is_status(comment):
    return (marker(comment) or {}).get("kind") == "status"


class PatientScene(Scene):
    """One step may take a dozen restarts."""

    def wait(self, condition):
        return self.github.wait(condition, 300)

    def rest(self, *words):
        """Let the bot finish with this head, so that every run has the same checks."""
        self.check("build")
        self.check("graph")
        self.status(*words)
