"""The store behaves the same in Redis and in memory."""

import pytest

from tests.support.redis_server import RedisServer
from tests.support.waiting import eventually
from worker.hints import Repository, Target
from worker.storage.store import Store
from worker.storage.values import Seen

ONE, OTHER = (Target(Repository(1, 2, "acme/shop"), number) for number in (1, 2))


@pytest.fixture
def redis(tmp_path):
    with RedisServer(tmp_path) as server:
        yield server


@pytest.fixture(params=["memory", "redis"])
def store(request):
    return Store(request.getfixturevalue("redis").url if request.param == "redis" else None)


def test_a_value_keeps_its_type_and_its_scope_until_it_expires(store):
    store.seen(ONE).set(Seen("abc", 7, 1.5))
    store.seen(ONE).set(Seen("later", 8, 2), if_new=True)
    assert (store.seen(ONE).get().fingerprint, store.seen(OTHER).get()) == ("abc", None)
    store.seen(ONE).set(Seen("short", 0, 0), 0.05)
    eventually(lambda: store.seen(ONE).get() is None)


def test_a_flag_is_set_and_deleted_once(store):
    flag = store.flagged(ONE)
    assert [flag.set(if_new=True), flag.set(if_new=True), flag.is_set()] == [True, False, True]
    assert [flag.delete(), flag.delete(), flag.is_set()] == [True, False, False]


def test_a_table_counts_and_forgets_by_name(store):
    table = store.failures(ONE)
    assert [table.count("a"), table.count("a", 0.5), table.count("b")] == [1, 1.5, 1]
    table.put("c", 0)
    table.remove("b")
    assert (table.all(), table.get("b")) == ({"a": 1.5, "c": 0}, None)


def test_a_lock_has_one_holder_who_takes_it_again_if_the_store_loses_it(store):
    lock, rival = store.reconciling(ONE), store.reconciling(ONE)
    with lock.held(60) as first, rival.held(60) as second:
        assert (first, second, rival.keep()) == (True, False, False)
        lock.delete()
        assert lock.keep()
    assert not lock.is_set()


def test_what_another_release_wrote_counts_as_missing(redis):
    redis.client.set("mikado:seen:2:1", '{"other": "shape"}')
    redis.client.hset("mikado:due:2", "1", "")
    store = Store(redis.url)
    assert (store.seen(ONE).get(), store.due(ONE.repository).all()) == (None, {})
