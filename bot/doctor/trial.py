"""`doctor --repo`: doing in one repository, for real, each kind of thing that the bot relies on."""

import secrets
import time
from collections.abc import Callable, Iterator

from bot.doctor import ci
from bot.doctor.finding import Finding
from mikado.history import Sha
from worker.faults import Denied, TryLater
from worker.git.pushes import Moved, PushRefused, Update
from worker.github.client import Json, has_rank
from worker.services import Access

FAULTS = (Denied, TryLater, Moved, PushRefused, OSError)
CHECK = "mikado/doctor"
_ABOUT = "`mikado-bot doctor` made this to try the App's access."
_RULES = "let the App bypass the rule that refuses it, in the repository's rulesets"


class Untrue(Exception):
    """GitHub took the request, but does not behave as the bot assumes."""


def _needs(permission: str) -> str:
    return f"Give the App {permission}, and accept that in its installation's settings."


class Trial:
    def __init__(self, access: Access, details: Json) -> None:
        self._client, self._mirror, self._objects = access.client, access.mirror, access.objects
        self._url, self._default = details["clone_url"], details["default_branch"]
        name = f"doctor-{secrets.token_hex(4)}"
        self._branch = f"mikado-{name}"
        self._head_ref, self._custom_ref = f"refs/heads/{self._branch}", f"refs/mikado/{name}"
        self._forbidden_ref = f"refs/pull/0/{name}"
        self._base: Sha | None = None
        self._tips: dict[str, Sha] = {}  # as far as our own pushes have moved them
        self._pull: Json = {}
        self._edited = ""  # the comment's GraphQL id
        self._has_pushed = self._has_asked_for_pull = False

    @property
    def plan(self) -> str:
        return (
            f"In {self._client.repository.name}, doctor will create:\n"
            f"  - the branch {self._branch}, with empty commits that skip CI\n"
            f"  - the ref {self._custom_ref}\n"
            f"  - a pull request from that branch, with a comment and the check {CHECK}\n"
            "It also makes two pushes that must be refused. Then it deletes the comment, the\n"
            "branch and the ref, and closes the pull request. GitHub cannot delete that, nor its\n"
            "check, and notifies those who watch the repository."
        )

    @property
    def has_opened_pull(self) -> bool:
        return bool(self._pull)

    def run(self) -> Iterator[Finding]:
        """Call `clean_up` afterwards, however this ends."""
        unsafe = "The bot could lose work on this GitHub. Do not use it here, and report this."
        replayed = "An edited or refused command could run on this GitHub. Report this."
        pushing = f"Give the App Contents: write, and {_RULES}."
        two_refs = f"Allow two refs in one push in the repository's push policy, or {_RULES}."
        # (topic, step, the way on if it fails, whether it can be tried)
        steps: list[tuple[str, Callable[[], str], str, Callable[[], object]]] = [
            ("fetch", self._fetch, _needs("Contents: write"), lambda: True),
            ("branch", self._push_branch, pushing, lambda: self._base),
            ("ref", self._push_ref, f"State lives there, so {_RULES}.", lambda: self._base),
            ("atomic", self._push_both, two_refs, self._has_both),
            ("lease", self._lose_a_lease, unsafe, self._has_both),
            ("rollback", self._have_half_refused, unsafe, self._has_both),
            ("check", self._check, _needs("Checks: write"), self._has_branch),
            ("pull", self._open_pull, _needs("Pull requests: write"), self._has_branch),
            ("comment", self._comment, _needs("Pull requests: write"), lambda: self._pull),
            ("marks", self._read_marks, replayed, lambda: self._edited),
            ("ready", self._mark_ready, _needs("Contents: write"), lambda: self._pull.get("draft")),
            ("people", self._ask_for_a_rank, _needs("Metadata: read"), lambda: True),
        ]
        for topic, step, fix, is_possible in steps:
            if not is_possible():
                yield Finding("skip", topic, "what it needs is not there")
                continue
            try:
                yield Finding("ok", topic, step())
            except (*FAULTS, Untrue) as error:
                yield Finding("FAIL", topic, " ".join(str(error).split()), _way_on(error, fix))
        yield ci.read_a_log(self._client)

    def _has_branch(self) -> bool:
        return self._head_ref in self._tips

    def _has_both(self) -> bool:
        return len(self._tips) == 2

    # Git

    def _fetch(self) -> str:
        self._base = self._mirror.fetch_ref(self._url, f"refs/heads/{self._default}")
        if self._base is None:
            raise Untrue(f"{self._default} has no commit. Choose a repository that has one.")
        return f"read {self._default}"

    def _next(self, ref: str) -> Update:
        """One more empty commit. The custom ref, like the bot's state, has a history of its own."""
        assert self._base is not None
        lease, message = self._tips.get(ref), f"Try a push [skip ci]\n\n{secrets.token_hex(8)}\n"
        if ref == self._custom_ref:
            tree, parent = self._objects.write(None, "trial", _ABOUT.encode()), lease
        else:
            tree, parent = self._base, lease or self._base
        return Update(
            ref, self._objects.new_commit(tree, [parent] if parent else [], message), lease
        )

    def _push(self, *updates: Update) -> None:
        self._has_pushed = True
        self._mirror.push(self._url, updates)
        self._tips |= {update.ref: update.new for update in updates}
        self._expect_tips("A push was accepted, but {ref} is not where it went.")

    def _expect_tips(self, otherwise: str) -> None:
        found = {ref: self._mirror.fetch_ref(self._url, ref) for ref in self._tips}
        wrong = [ref for ref, tip in self._tips.items() if found[ref] != tip]
        self._tips = {ref: tip for ref, tip in found.items() if tip}
        if wrong:
            raise Untrue(otherwise.format(ref=wrong[0]))

    def _push_branch(self) -> str:
        self._push(self._next(self._head_ref))
        return "created one"

    def _push_ref(self) -> str:
        self._push(self._next(self._custom_ref))
        return "created one under refs/mikado/, and read it back"

    def _push_both(self) -> str:
        self._push(self._next(self._head_ref), self._next(self._custom_ref))
        return "moved the branch and the ref in one leased push"

    def _expect_refusal(self, update: Update, refusal: type[Exception]) -> None:
        try:
            self._mirror.push(self._url, [self._next(self._head_ref), update])
        except refusal:
            self._expect_tips("Part of a push was refused, yet {ref} moved.")
        else:
            raise Untrue(f"A push to {update.ref} that had to be refused was accepted.")

    def _lose_a_lease(self) -> str:
        stale = Update(self._custom_ref, self._next(self._custom_ref).new, lease=self._base)
        self._expect_refusal(stale, Moved)
        return "a push with a stale lease moved nothing"

    def _have_half_refused(self) -> str:
        """Git itself stops a stale lease. Only a ref that GitHub refuses shows what GitHub does."""
        self._expect_refusal(
            Update(self._forbidden_ref, self._tips[self._head_ref], None), PushRefused
        )
        return "a push of which GitHub refused one ref moved neither"

    # The API

    def _check(self) -> str:
        head, output = self._tips[self._head_ref], {"title": "A trial", "summary": _ABOUT}
        run = {"name": CHECK, "head_sha": head, "conclusion": "neutral", "output": output}
        self._client.report_check(run)
        if not _soon(lambda: CHECK in [run["name"] for run in self._client.check_runs(head)]):
            raise Untrue("A check run was accepted, but is not listed.")
        return "reported one, and read it back"

    def _open_pull(self) -> str:
        self._has_asked_for_pull = True
        self._pull = self._client.open_pull(
            branch=self._branch, base=self._default, title="Try mikado-bot's access", body=_ABOUT
        )
        return f"opened {self._pull['html_url']}"

    def _comment(self) -> str:
        number, marked = self._pull["number"], f"{_ABOUT}\n\n<!-- a marker -->"
        comment = self._client.comment(number, _ABOUT)
        self._client.react(comment["id"], "confused")
        self._client.edit_comment(comment["id"], marked)
        self._edited = comment["node_id"]
        if not _soon(lambda: marked in [each["body"] for each in self._client.comments(number)]):
            raise Untrue("A comment was accepted, but does not read as it was written.")
        return "posted one, reacted to it, edited it and read it back"

    def _read_marks(self) -> str:
        """By these the bot knows an edited command, and one that it has refused."""

        def shows_both() -> bool:
            edited_at, own_reactions = self._client.edit_and_reactions(self._edited)
            return bool(edited_at) and "confused" in own_reactions

        if not _soon(shows_both):
            raise Untrue("GraphQL does not show the comment's edit, or the bot's own reaction.")
        return "GraphQL shows the edit, and the bot's own reaction"

    def _mark_ready(self) -> str:
        self._client.mark_ready(self._pull["node_id"])
        return "marked the draft ready for review"

    def _ask_for_a_rank(self) -> str:
        if has_rank(self._client.rank("ghost"), "write"):  # GitHub's name for deleted accounts
            raise Untrue("GitHub says that a stranger may write, so anyone could give commands.")
        return "a stranger may not approve"

    # Afterwards

    def clean_up(self) -> list[Finding]:
        """It asks GitHub what is there, since a request whose answer was lost may have worked."""
        branch, ref = self._head_ref, self._custom_ref
        steps: list[tuple[bool, Callable[[], None], str]] = [
            (self._has_asked_for_pull, self._delete_comments, "Delete the trial's comment."),
            (self._has_pushed, lambda: self._delete(branch), f"git push origin --delete {branch}"),
            (self._has_pushed, lambda: self._delete(ref), f"git push origin --delete {ref}"),
            (self._has_asked_for_pull, self._close, f"Close the pull request from {self._branch}."),
        ]
        left = []
        for is_needed, step, fix in steps:
            try:
                if is_needed:
                    step()
            except FAULTS as error:
                left.append(Finding("FAIL", "clean-up", " ".join(str(error).split()), fix))
        return left or [Finding("ok", "clean-up", "removed what can be removed")]

    def _delete_comments(self) -> None:
        for pull in self._client.pulls_from(self._branch):
            for comment in self._client.comments(pull["number"]):
                if comment["body"].startswith(_ABOUT):
                    self._client.delete_comment(comment["id"])

    def _delete(self, ref: str) -> None:
        if tip := self._mirror.fetch_ref(self._url, ref):
            self._mirror.push(self._url, [Update(ref, "", tip)])

    def _close(self) -> None:
        """Deleting its branch does that too, but not at once, and may have been refused."""
        for pull in self._client.pulls_from(self._branch):
            if pull["state"] == "open":
                self._client.ask("PATCH", f"/pulls/{pull['number']}", {"state": "closed"})


def _soon(condition: Callable[[], bool]) -> bool:
    """GitHub's listings can lag its writes."""
    for pause in (0, 1, 3):
        time.sleep(pause)
        if condition():
            return True
    return False


def _way_on(error: Exception, usual: str) -> str:
    if isinstance(error, PushRefused) and error.cause == "signatures":
        return f"Set MIKADO_SIGNING_KEY_FILE (see docs/deployment.md), or {_RULES}."
    if "due to timeout" in str(error):
        return "Try again. If it lasts, give the App Workflows: write, so GitHub skips that search."
    if type(error) is TryLater or getattr(error, "seconds", None):
        return f"Check the network and GitHub's status, and try again. If it lasts: {usual}"
    return usual
