"""Checking a merge group. A merge queue may squash, so graphs are checked without their history."""

from structlog.contextvars import bind_contextvars

from worker.hints import MergeGroup, Target
from worker.reconcile import graph_check
from worker.reconcile.checks import GRAPH, Checks
from worker.runtime import retries
from worker.services import Services


def reconcile(services: Services, group: MergeGroup) -> None:
    bind_contextvars(repository=group.repository.name, group=group.head)
    with services.store.reconciling(group).held(services.settings.lease_seconds) as ours:
        try:
            if ours:
                _check(services, group)
            return
        except Exception as error:
            delay = retries.after_failure(services, group, error).delay
    if delay < services.settings.sweep_seconds:
        services.queues.send(group, delay)


def _check(services: Services, group: MergeGroup) -> None:
    target, head = Target(group.repository, 0), group.head
    if group.rerun:
        services.store.graph_rerun(target).set(group.rerun)
    with services.access(group.repository) as access:
        access.mirror.fetch_ref(group.clone_url, group.ref)
        objects = access.objects
        if objects.resolve(head) is None:  # the queue has dropped it, or git does not show it yet
            return
        base = objects.resolve(group.base) or objects.commit(head).parents[0]
        page = f"{group.clone_url.removesuffix('.git')}/commit/{head}"
        Checks(services, access.client, target, head, page).report(
            GRAPH, "", lambda: graph_check.verdict(objects, head, base, None, history=False)
        )
    services.store.group_checked(group).set()
