"""Git over HTTP: `git http-backend`, behind GitHub's authentication and push rules."""

import gzip
import io
import re
from urllib.parse import urlencode

from werkzeug.datastructures import Authorization

from demo.github import push_rules
from demo.github.branches import record_push
from demo.github.events import Actor
from demo.github.git import run
from demo.github.records import RefUpdate, Repo, Token
from demo.github.wire import Answer, Request
from demo.github.world import World

GIT_PATH = re.compile(r"/([^/]+/[^/]+?)(?:\.git)?/(info/refs|git-upload-pack|git-receive-pack)")
_FLUSH = b"0000"
_SIDE_BAND = b"side-band-64k"


def serve(world: World, request: Request, name: str, service: str) -> Answer:
    repo = world.names.get(name.lower())
    pushing = "git-receive-pack" in (service, request.query.get("service"))
    credentials = Authorization.from_header(request.headers.get("Authorization"))
    if credentials is None and repo and not (repo.private or repo.deleted or pushing):
        return _backend(repo, request, service, _body(request))
    password = (credentials.password or "") if credentials else ""
    token, person = world.live_token(password), world.passwords.get(password)
    if token:
        app = token.installation.app
        actor = Actor(world, app.bot, app=app)
        sees = repo is not None and token.reaches(repo)
        allowed = token.may("contents", "write" if pushing else "read")
    elif person:
        actor = Actor(world, person)
        role = repo.roles.get(person) if repo else None
        sees, allowed = role is not None, not pushing or role not in ("read", "triage")
    else:
        problem = "Invalid username or token. Password authentication is not supported for Git"
        return _text(401, f"{problem} operations.", {"WWW-Authenticate": 'Basic realm="GitHub"'})
    if repo is None or repo.deleted or (repo.private and not sees):
        return _text(404, "Repository not found.")
    if repo.private and not allowed:
        return _text(403, "Write access to repository not granted.")
    if pushing and not (sees and allowed):
        return _text(403, f"Permission to {repo.full_name}.git denied to {actor.account.login}.")
    if service == "git-receive-pack":
        return _receive(actor, token, repo, request)
    return _backend(repo, request, service, _body(request))


def _receive(actor: Actor, token: Token | None, repo: Repo, request: Request) -> Answer:
    stream = io.BytesIO(_body(request))
    lines = _read_packets(stream)
    shallow = [line for line in lines if line.startswith(b"shallow ")]
    commands = [line.rstrip(b"\n") for line in lines[len(shallow) :]]
    if not commands:  # git probes with an empty request before it streams a large one
        return _backend(repo, request, "git-receive-pack", stream.getvalue())
    commands[0], _, offered = commands[0].partition(b"\0")
    capabilities, pack = offered.split(), stream.read()
    updates = [RefUpdate(*command.decode(errors="replace").split(" ", 2)) for command in commands]
    atomic = b"atomic" in capabilities

    def pass_on(accepted: list[bytes]) -> tuple[list[bytes], bytes]:
        """git's report on these commands, and its remarks."""
        first = accepted[0] + b"\0" + b" ".join([*capabilities, _SIDE_BAND])
        packets = map(_packet, [*shallow, first, *accepted[1:]])
        answer = _backend(repo, request, "git-receive-pack", b"".join([*packets, _FLUSH, pack]))
        bands = _read_packets(io.BytesIO(answer.body))
        report, remarks = (b"".join(each[1:] for each in bands if each[0] == n) for n in (1, 2))
        return _read_packets(io.BytesIO(report)), remarks

    def act() -> Answer:
        with repo.git_lock:
            verdicts = push_rules.judge(repo, token, updates, pack)
            if verdicts and atomic:
                innocent = push_rules.Verdict("atomic transaction failed")
                verdicts = {update.ref: innocent for update in updates} | verdicts
            pairs = zip(commands, updates, strict=True)
            accepted = [command for command, update in pairs if update.ref not in verdicts]
            report, remarks = pass_on(accepted) if accepted else ([b"unpack ok\n"], b"")
            report += [f"ng {ref} {each.reason}\n".encode() for ref, each in verdicts.items()]
            failures = (line.decode(errors="replace") for line in report if line[:3] == b"ng ")
            refused = dict(line[3:].rstrip("\n").split(" ", 1) for line in failures)
            record_push(actor, repo, refused, atomic=atomic)
        body = b"".join(map(_packet, report)) + _FLUSH
        if _SIDE_BAND in capabilities:
            remarks += "".join(each.remarks for each in verdicts.values()).encode()
            body = _side_band(2, remarks) + _side_band(1, body) + _FLUSH
        return Answer(200, body, {"Content-Type": "application/x-git-receive-pack-result"})

    if token is None:
        return act()
    refs = tuple(update.ref for update in updates)
    return actor.world.faults.around("push", request, act, refs)[0]


def _backend(repo: Repo, request: Request, service: str, body: bytes) -> Answer:
    output = run(
        repo.git_dir,
        "http-backend",
        stdin=body,
        env={
            "GIT_PROJECT_ROOT": str(repo.git_dir),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
            "PATH_INFO": f"/{service}",
            "REQUEST_METHOD": request.method,
            "QUERY_STRING": urlencode(request.query),
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
            "CONTENT_LENGTH": str(len(body)),
        },
        check=False,  # git has told the client what was wrong with its request
    )
    head, _, content = output.partition(b"\r\n\r\n")
    headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
    return Answer(int(headers.pop("Status", "200")[:3]), content, headers)


def _body(request: Request) -> bytes:
    zipped = request.headers.get("Content-Encoding") == "gzip"
    return gzip.decompress(request.body) if zipped else request.body


def _text(status: int, message: str, headers: dict[str, str] | None = None) -> Answer:
    return Answer(status, message.encode(), {"Content-Type": "text/plain", **(headers or {})})


def _packet(data: bytes) -> bytes:
    return b"%04x%s" % (len(data) + 4, data)


def _side_band(band: int, data: bytes) -> bytes:
    pieces = (data[start : start + 65_000] for start in range(0, len(data), 65_000))
    return b"".join(_packet(bytes([band]) + piece) for piece in pieces)


def _read_packets(stream: io.BytesIO) -> list[bytes]:
    """The pkt-lines up to the next flush."""
    packets = []
    while length := int(stream.read(4) or _FLUSH, 16):
        packets.append(stream.read(length - 4))
    return packets
