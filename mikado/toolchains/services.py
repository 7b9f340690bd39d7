"""A workflow job's services, as the bot can start them."""

import re
import shlex
from collections.abc import Iterator, Sequence

from mikado.model.verdict import Fallback, Omission, Service
from mikado.toolchains.shell_lines import UNKNOWN
from mikado.toolchains.tree import Table
from mikado.toolchains.workflows import Job

PORTS = {
    "postgres": 5432,
    "postgis": 5432,
    "pgvector": 5432,
    "redis": 6379,
    "valkey": 6379,
    "mysql": 3306,
    "mariadb": 3306,
    "mongo": 27017,
    "memcached": 11211,
    "rabbitmq": 5672,
    "elasticsearch": 9200,
}
_IMAGE = re.compile(r"[A-Za-z0-9][A-Za-z0-9._:/@-]{0,254}")


def services_of(
    job: Job, env: dict[str, str]
) -> tuple[tuple[Service, ...], dict[str, str], list[Omission]]:
    """The services, `env` with their addresses as a build sees them, and what was left out."""
    services: dict[int, Service] = {}
    omissions = []
    for name, written in (*job.services.items(), *_from_actions(job)):
        image = written["image"].removesuffix(":").removesuffix(f":{UNKNOWN}")
        kind = next((kind for kind in PORTS if kind in image.rpartition("/")[2]), "")
        ports = [re.findall(r"\d{1,5}", port)[-2:] for port in written["ports"]]
        outer, inner = next(((int(p[0]), int(p[-1])) for p in ports if p), (PORTS.get(kind),) * 2)
        if not (inner and inner < 65536 and _IMAGE.fullmatch(image)) or inner in services:
            omissions.append(Omission(name, "service"))
            continue
        own = {key: value.replace(UNKNOWN, "test") for key, value in written["env"].items()}
        own = {key: value for key, value in own.items() if key.isidentifier() and key.isascii()}
        services[inner] = service(kind, image, inner, own)
        # A build has one loopback, with no names and no mapping of ports.
        env = {key: re.sub(rf"(^|:){outer}\b", rf"\g<1>{inner}", text) for key, text in env.items()}
        if written["by_name"]:
            address = rf"(?:(?<=@)|(?<=//)){re.escape(name)}(?=:\d|/|$)"
            env = {
                key: "localhost"
                if "HOST" in key and text == name
                else re.sub(address, "localhost", text)
                for key, text in env.items()
            }
    return tuple(services.values()), env, omissions


def service(kind: str, image: str, port: int, env: dict[str, str]) -> Service:
    """Where it is known how, with a command too, for sandboxes that run no images."""
    run = {
        "postgres": _postgres(port, env),
        "redis": f"redis-server --port {port} --save ''",
        "valkey": f"valkey-server --port {port} --save ''",
        "memcached": f"memcached -p {port}",
        "mongo": f'mongod --port {port} --dbpath "$(mktemp -d)"',
    }
    return Service(port, run.get(kind), image, tuple(env.items()))


def without_services(services: Sequence[Service], env: dict[str, str]) -> Iterator[Fallback]:
    """A job often starts every database of its matrix, and its tests use one, or SQLite."""
    only_images = [one for one in services if not one.run]
    for gone in dict.fromkeys(filter(None, (tuple(only_images), tuple(services)))):
        kinds = [kind for kind in PORTS for one in gone if kind in (one.image or "")]
        named = "|".join([*kinds, *(rf"\b{one.port}\b" for one in gone)])
        variables = tuple(name for name, value in env.items() if re.search(named, value.lower()))
        ports = tuple(one.port for one in gone)
        yield Fallback("services", "^The service `", ports=ports, variables=variables)


def _postgres(port: int, env: dict[str, str]) -> str:
    user = env.get("POSTGRES_USER", "postgres")
    database = env.get("POSTGRES_DB", user).replace('"', '""')
    steps = ["d=$(mktemp -d)", f'initdb -A trust -U {shlex.quote(user)} -D "$d"']
    if database != "postgres":
        create = shlex.quote(f'CREATE DATABASE "{database}"')
        steps.append(f'echo {create} | postgres --single -D "$d" postgres')
    return " && ".join([*steps, f'postgres -D "$d" -k "$d" -p {port} -F'])


def _from_actions(job: Job) -> Iterator[tuple[str, Table]]:
    """Such as supercharge/redis-github-action and ikalnytskyi/action-setup-postgres."""
    for action, inputs in job.actions.items():
        words = set(re.split(r"[-_/]", action.partition("/")[2]))
        kind = next((k for k in PORTS if words & {k, f"{k}ql", f"{k}db"}), None)
        if kind is None:
            continue
        given = {re.split(r"[-_ ]", key)[-1]: value for key, value in inputs.items() if value}
        env = {}
        if kind == "postgres":
            env = {
                "POSTGRES_USER": given.get("username") or given.get("user", "postgres"),
                "POSTGRES_PASSWORD": given.get("password", "postgres"),
                "POSTGRES_DB": given.get("database") or given.get("db", "postgres"),
            }
        ports = [f"{given['port']}:{PORTS[kind]}"] if given.get("port", "").isdecimal() else []
        image = f"{kind}:{given.get('version', '').removesuffix('.x')}"
        yield action, {"image": image, "env": env, "ports": ports, "by_name": False}
