"""The sending side of Celery: two queues, so that no build holds up a reply."""

import ssl
from dataclasses import asdict

from celery import Celery
from kombu.transport.redis import Channel

from worker.hints import Event, Repository, Target

RECONCILE = "looks"  # as metrics label it
BUILDS = "builds"

# Or kombu would try to hand tasks back to a Redis that is gone, and then dump them into /tmp.
Channel.do_restore = False


def celery_app(redis_url: str | None, *, sends_only: bool) -> Celery:
    # Without these, a hung Redis blocks a sender for minutes. A consumer must be free to wait.
    patience = {"socket_timeout": 0.7, "socket_connect_timeout": 0.7, "max_retries": 0}
    # Every task is safe to lose, so acknowledgements stay in this process. One that failed in Redis
    # would keep its prefetch slot, and a consumer with no slot left never reconnects.
    consuming = {"socket_timeout": 10, "socket_connect_timeout": 2, "ack_emulation": False}
    over_redis = patience if sends_only else consuming
    has_tls = (redis_url or "").startswith("rediss:")  # Celery would accept any certificate
    app = Celery("mikado", set_as_current=False)
    app.conf.update(
        broker_url=redis_url or "memory://localhost/",
        broker_transport_options=over_redis if redis_url else {"polling_interval": 0.01},
        broker_use_ssl={"ssl_cert_reqs": ssl.CERT_REQUIRED} if has_tls else None,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_pool_limit=64,
        task_publish_retry=False,
        task_ignore_result=True,
        worker_enable_prefetch_count_reduction=False,  # it would idle slots after a reconnection
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
    )
    return app


class Queues:
    def __init__(self, redis_url: str | None) -> None:
        self._app = celery_app(redis_url, sends_only=True)

    def send(self, about: Event | Target | Repository, delay: float | None = None) -> None:
        """A task is named after the type of its argument: see `tasks.register`."""
        self._app.send_task(type(about).__name__, [asdict(about)], queue=RECONCILE, countdown=delay)

    def sweep_installation(self, installation: int) -> None:
        self._app.send_task("sweep_installation", [installation], queue=RECONCILE)

    def call_a_worker(self) -> None:
        """The call names no job: whoever has a free slot takes the one whose turn it is."""
        self._app.send_task("run_jobs", [None], queue=BUILDS)

    def depth(self, queue: str) -> int:
        with self._app.connection_for_write() as connection:
            declared = connection.default_channel.queue_declare(queue)  # type: ignore[attr-defined]
            return int(declared.message_count)
