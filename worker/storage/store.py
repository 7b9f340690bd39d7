"""Every key that the bot keeps in Redis, or in memory. Losing all of them loses only time.

A family is declared with its kind, what it is kept for, and its lifetime. Where that is left out,
it follows from the settings or from GitHub's answer, and the caller gives it.
"""

from mikado.history import Sha
from mikado.model.ci import Failure
from mikado.model.jobs import Advice, Delivery
from mikado.model.verdict import BuildResult
from worker.hints import Location, MergeGroup, Repository, Target
from worker.storage.backends import MemoryBackend, RedisBackend
from worker.storage.keys import Family, Flag, Table, Value
from worker.storage.locks import Lock
from worker.storage.values import Followed, JobRequest, Page, QueuedJob, Report, Seen, Site, Watched

HOUR, DAY = 3600.0, 86_400.0
HORIZON = 3 * DAY  # older commands never run
CommandKey = str
JobKey = str
Login = str
InstallationId = int


class Store:
    def __init__(self, redis_url: str | None = None) -> None:
        self._backend = RedisBackend(redis_url) if redis_url else MemoryBackend()

    # Reconciling
    reconciling = Family[Lock, Target | MergeGroup]()
    flagged = Family[Flag, Target](DAY)  # it needs a reconciliation that begins after now
    due = Family[Table[tuple[bool, bool]], Repository](30 * DAY)  # is an issue, waits only for jobs
    seen = Family[Value[Seen], Target](30 * DAY)
    awaiting_lock = Family[Flag, Target]()  # a task is queued for when its holder's lease ends
    retry_at = Family[Value[float], Target]()
    failures = Family[Table[float], Target | MergeGroup | JobKey](HOUR)  # in a row, by kind
    webhook = Family[Value[str], Target](DAY)  # the latest delivery's id, for the log
    location = Family[Value[Location], Target](7 * DAY)
    pushed = Family[Flag, Target, Sha](HOUR)  # by the bot, so its webhook is no news
    edition = Family[Value[str], Target](90 * DAY)  # of the state last signed

    # Refactorings that span pull requests
    shared_edition = Family[Value[str], Repository, str](90 * DAY)
    shared_seen = Family[Value[Sha], Repository, str](30 * DAY)  # by the thread that leads it
    shared_news = Family[Value[set[str]], Repository, str](30 * DAY)  # told to its pull requests
    followed = Family[Table[Followed], Repository](30 * DAY)  # by thread
    compared = Family[Table[bool], Repository, str, str, str](DAY)  # with that graph of that branch
    opening = Family[Flag, Repository, Sha](600)  # a pull request, so its webhook is no news
    just_opened = Family[Flag, Target](60)  # by the bot, and not yet read
    site = Family[Value[Site], Repository](900)
    recovered = Family[Flag, Repository](DAY)  # what a wipe hid has been searched for

    # Commands
    commanded = Family[Flag, Target](HOUR)  # as a webhook told
    closed_commands = Family[Table[bool], Target](HORIZON)  # edited or answered
    unedited = Family[Table[str], Target](HORIZON)  # each comment's digest, as first written
    admitted = Family[Flag, Target, CommandKey](HORIZON)
    reacted = Family[Flag, Target, CommandKey](HORIZON)
    answering = Family[Flag, Target, CommandKey](HORIZON)  # marked, and its answer may be owed
    rebuild = Family[Value[tuple[CommandKey, Login]], Target](HOUR)  # a press on "Re-run"
    strangers_since = Family[Value[float], InstallationId](HOUR)
    strangers = Family[Table[float], InstallationId, float | None](HOUR)  # answers since then
    muted = Family[Flag, Repository, Login](900)

    # Checks
    checking = Family[Lock, Repository, Sha]()
    checked = Family[Table[str], Repository, Sha](7 * DAY)  # each run's id, by "number:name"
    graph_rerun = Family[Value[str], Target](DAY)  # the delivery that asked for it
    group_checked = Family[Flag, MergeGroup](HORIZON)

    # Jobs
    jobs = Family[Table[QueuedJob]](DAY)
    job = Family[Value[JobRequest], JobKey](DAY)
    running = Family[Lock, JobKey]()
    wanted = Family[Value[list[JobKey]], Target](DAY)  # a job that nobody wants is cancelled
    waiters = Family[Table[Target], JobKey](DAY)
    served = Family[Table[float]](DAY)  # when each repository last got a slot
    slot_freed = Family[Flag, int]()  # for that repository
    delivered = Family[Value[Delivery], JobKey](DAY)
    advised = Family[Value[Advice], JobKey](DAY)

    # The sandbox's verdicts
    built = Family[Value[BuildResult], JobKey](7 * DAY)
    inconclusive = Family[Value[BuildResult], JobKey, Target]()  # until its next try
    inconclusive_tries = Family[Table[float], JobKey](DAY)
    toolchains = Family[Value[set[str]], str](HOUR)  # by worker
    unbuilt = Family[Flag, JobKey](DAY)  # it has had its second try
    set_up_again = Family[Flag, Repository, CommandKey](30 * DAY)  # for that `retry`

    # CI's verdicts
    ci_readers = Family[Table[Target], Repository, Sha](7 * DAY)  # who is to hear of its reports
    ci_watched = Family[Table[Watched], Repository](7 * DAY)  # by thread
    ci_since = Family[Value[float], Target, Sha, str](7 * DAY)  # when its checks were first so
    ci_failure = Family[Value[Failure], Repository, int, bool](7 * DAY)  # by run, and log access

    # Sweeps and polling. Those with an outage's time in their key begin anew after one.
    outage = Family[Value[float]]()
    sweeping = Family[Flag]()
    sweeping_installation = Family[Flag, InstallationId, float | None]()
    sweeping_repository = Family[Flag, Repository, float | None]()
    swept = Family[Value[float], Repository](HORIZON)  # the cursor into its comments
    polling = Family[Lock]()
    polled = Family[Flag, Target | MergeGroup, object](HOUR)  # that change has been passed on
    open_pulls = Family[Value[set[int]], Repository](HORIZON)
    expired = Family[Flag, Repository]()  # its refs have been gone through
    kept_until = Family[Table[float], Repository](30 * DAY)  # by thread
    collected = Family[Flag, Repository, str](DAY / 4)  # garbage, in that process's mirror
    mirror_discarded = Family[Flag, str, str](600)  # by process and folder

    # GitHub
    limited = Family[Value[float], InstallationId]()  # until then
    paced = Family[Table[float], str, int, int, float](HOUR)  # what, whose, window's size and place
    page = Family[Value[Page], str, InstallationId, str](2 * HOUR)  # by process and URL
    login = Family[Value[Login], str](HOUR)  # by the digest of an address
    app_owner = Family[Value[Login], int | None](600)

    # Processes
    workers = Family[Table[Report]](DAY)
    receivers = Family[Table[Report]](DAY)
    metrics = Family[Table[float], str](30 * DAY)
    quota = Family[Table[float]](DAY)
