"""Check runs, with GitHub's limits on their output."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime, BaseModel, Field

from demo.github.check_shapes import check_run
from demo.github.git import GitFailed, read_commit
from demo.github.records import CheckRun, Repo, now
from demo.github.rest.call import Call
from demo.github.wire import Answer, Refusal, invalid_request, validation_failed

_MAX_BYTES = 65_535  # documented as characters, counted in bytes


def _fits(text: str) -> str:
    if len(text.encode()) > _MAX_BYTES:
        raise ValueError(f"it exceeds a maximum bytesize of {_MAX_BYTES}")
    return text


_Text = Annotated[str, AfterValidator(_fits)]


class _Annotation(BaseModel):
    path: str = Field(min_length=1)
    start_line: int = Field(ge=1)
    end_line: int = Field(ge=1)
    start_column: int | None = None
    end_column: int | None = None
    annotation_level: Literal["notice", "warning", "failure"]
    message: _Text = Field(min_length=1)
    title: str = Field("", max_length=255)
    raw_details: _Text = ""


class _Output(BaseModel):
    title: str
    summary: _Text
    text: _Text | None = None
    annotations: list[_Annotation] = Field([], max_length=50)


class _Action(BaseModel):
    label: str = Field(max_length=20)
    description: str = Field(max_length=40)
    identifier: str = Field(max_length=20)


class _NewRun(BaseModel):
    name: str = Field(min_length=1)
    head_sha: str
    details_url: str = ""
    external_id: str = ""
    status: Literal["queued", "in_progress", "completed"] | None = None
    conclusion: (
        Literal[
            "action_required", "cancelled", "failure", "neutral", "success", "skipped", "timed_out"
        ]
        | None
    ) = None
    started_at: AwareDatetime | None = None
    completed_at: AwareDatetime | None = None
    output: _Output | None = None
    actions: list[_Action] = Field([], max_length=3)


def create_run(call: Call) -> Answer:
    repo, wanted, actor = call.repo("checks"), call.body(_NewRun), call.actor()
    _check(wanted)
    suite = actor.suite_for(repo, call.token().installation.app, _commit(repo, wanted.head_sha))
    run = CheckRun(call.world.next_id("run"), suite, wanted.name)
    _apply(run, wanted)
    suite.runs.append(run)
    repo.runs[run.id] = run
    actor.run_event("created", repo, run)
    if run.conclusion:
        actor.run_event("completed", repo, run)
    return Answer(201, check_run(call.shapes, repo, run))


def list_runs(call: Call) -> Answer:
    repo, query, ref = call.repo("checks"), call.request.query, call.arguments["ref"]
    sha = _commit(repo, repo.refs.get(f"refs/{ref}") or repo.tip(ref) or ref)
    runs = [
        run
        for run in repo.runs.values()
        if run.head_sha == sha and query.get("app_id") in (None, str(run.suite.app.id))
        if query.get("check_name") in (None, run.name)
    ]
    if call.choice("filter", "latest", "all") == "latest":
        runs = list({(run.suite, run.name): run for run in runs}.values())
    runs = [run for run in runs if query.get("status") in (None, run.status)]
    runs.sort(key=lambda run: -run.id)
    return call.page(runs, lambda run: check_run(call.shapes, repo, run), "check_runs")


def _commit(repo: Repo, sha: str) -> str:
    unknown = Refusal(422, f"No commit found for SHA: {sha}")
    if not re.fullmatch(r"[0-9a-f]{40}", sha):
        raise unknown
    try:
        return read_commit(repo.git_dir, sha).sha
    except GitFailed:
        raise unknown from None


def _check(wanted: _NewRun) -> None:
    if (wanted.status == "completed" or wanted.completed_at) and not wanted.conclusion:
        raise invalid_request('"conclusion" wasn\'t supplied.')
    for note in wanted.output.annotations if wanted.output else ():
        if note.end_line < note.start_line:
            raise validation_failed("CheckRun", "annotations", "end_line is before start_line")
        if note.end_line != note.start_line and (note.start_column or note.end_column):
            raise validation_failed("CheckRun", "annotations", "columns need a single line")


def _apply(run: CheckRun, wanted: _NewRun) -> None:
    run.details_url = wanted.details_url or None
    run.external_id = wanted.external_id
    if wanted.started_at:
        run.started_at = int(wanted.started_at.timestamp())
    if output := wanted.output:
        run.title, run.summary, run.text = output.title, output.summary, output.text
        run.annotations = [note.model_dump(exclude_unset=True) for note in output.annotations]
    if wanted.conclusion:
        run.status, run.conclusion = "completed", wanted.conclusion
        run.completed_at = int(wanted.completed_at.timestamp()) if wanted.completed_at else now()
    else:
        run.status = wanted.status or run.status
