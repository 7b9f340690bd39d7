"""For a base that does not build: the likely cause, and a configuration to start from."""

import re
from dataclasses import replace

import yaml

from mikado.config import Config
from mikado.model.verdict import BuildResult, LikelyCause, Plan, Remedy, Service
from mikado.toolchains.services import PORTS, service

_UNREACHED = re.compile(
    r"refused|ECONNREFUSED|(could not|can't|cannot|unable to|failed to) connect|Error 99 connecting"
    r"|connection to server .* failed|ServerSelectionTimeout|could not translate host",
    re.IGNORECASE,
)
_SERVICES = {  # the image, and how its clients name it
    "postgres": ("postgres:16", r"postgres|psycopg|PGSQL"),
    "redis": ("redis:7", r"redis"),
    "mysql": ("mysql:8", r"mysql|mariadb"),
    "mongo": ("mongo:7", r"mongo"),
    "memcached": ("memcached:1", r"memcache"),
    "rabbitmq": ("rabbitmq:3", r"rabbitmq|amqp"),
    "elasticsearch": ("elasticsearch:8.15.0", r"elasticsearch"),
}
_SERVICE_ENV = {
    "postgres": {"POSTGRES_PASSWORD": "postgres"},
    "mysql": {"MYSQL_ALLOW_EMPTY_PASSWORD": "yes"},
}
# A warning such as npm's EBADENGINE shows up beside failures of any kind, so it is read last.
_SIGNS: tuple[tuple[LikelyCause, str], ...] = (
    ("registry", r"mikado: .*(?:refused|MIKADO_SETUP_HOSTS).*"),
    (
        "registry",
        r"\bE40[13]\b|\b40[13]\b.{0,20}(?:Unauthori[sz]ed|Forbidden|Client Error)|ENEEDAUTH"
        r"|User for \S+:|could not read Username|Permission denied \(publickey|Host key verif",
    ),
    (
        "version",
        r"requires a different Python|Python version .* is not supported|No interpreter found"
        r"|incompatible with the project's Python|requires go >=|go: download go1|requires rustc"
        r'|engine "node" is incompatible|ERR_PNPM_UNSUPPORTED_ENGINE|error code EBADENGINE'
        r"|module requires Go 1"
        r"|requires at least Node|invalid (?:target|source) release|release version \d+ not supp"
        r"|No module named '(?:distutils|imp|asyncore|cgi)'|Unsupported class file major",
    ),
    ("tool", r"^(?:\S*sh|make\S*): (?:line )?(?:\d+: )?\S+: (?:[Cc]ommand )?(?:not found|No such)"),
    (
        "registry",
        r"No matching distribution found for|404 Not Found.* - GET|ERR_PNPM_FETCH_40\d"
        r"|was not found in the package registry",
    ),
    (
        "release",
        r"PluginValidationError|ResolutionImpossible|error code ERESOLVE"
        r"|cannot import name .* \(\S*site-packages/|No module named 'pkg_resources'",
    ),
    ("dependency", r"ModuleNotFoundError: No module named|Cannot find (?:module|package) '[^./]"),
    (
        "network",
        r"Temporary failure in name resolution|Name or service not known|EAI_AGAIN|ENOTFOUND"
        r"|Network is unreachable|Could not resolve host|dial tcp: lookup",
    ),
    ("version", r"EBADENGINE.*required:|node: bad option|ERR_UNKNOWN_BUILTIN_MODULE"),
    ("no tests", r"no tests ran|No tests? (?:files )?found|NO TESTS RAN"),
)


def remedy_for(result: BuildResult, plan: Plan, config: Config) -> Remedy:
    plan = plan.as_run(result)
    said = [found.message for found in result.reading.diagnostics] + result.log.splitlines()
    lines = [line.strip()[:500] for line in said]
    uses_images = not result.ignored_image
    if missing := _missing_service(lines, plan):
        kind, line = missing
        added = service(kind, _SERVICES[kind][0], PORTS[kind], _SERVICE_ENV.get(kind, {}))
        plan = replace(plan, services=(*plan.services, added))
        return Remedy(_file(plan, config, uses_images), "service", line, kind)
    for cause, sign in _SIGNS:
        if line := next(filter(re.compile(sign).search, lines), ""):
            if cause == "network" and result.command in plan.setup:
                return Remedy(_file(plan, config, uses_images), "registry", line)
            return Remedy(_file(plan, config, uses_images), cause, line)
    return Remedy(_file(plan, config, uses_images))


def _missing_service(lines: list[str], plan: Plan) -> tuple[str, str] | None:
    """By its port where the error names one, and else by its client."""
    failures = [line for line in lines if _UNREACHED.search(line)]
    started = {one.port for one in plan.services}
    absent = [kind for kind in _SERVICES if PORTS[kind] not in started]
    signs = [(kind, rf"\b{PORTS[kind]}\b") for kind in absent]
    signs += [(kind, rf"(?i)^(?!mikado:).*({_SERVICES[kind][1]})") for kind in absent]
    found = ((kind, line) for kind, sign in signs for line in failures if re.search(sign, line))
    return next(found, None)


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", data, "|" if "\n" in data else None)

    def ignore_aliases(self, data: object) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_str)


def _file(plan: Plan, config: Config, uses_images: bool) -> str:
    """All that decides a build, and whatever else the repository has set."""

    def written(one: Service) -> dict[str, object]:
        by_image = one.image and (uses_images or not one.run)
        start = {"image": one.image} if by_image else {"run": one.run}
        return {**start, "port": one.port, **({"env": dict(one.env)} if one.env else {})}

    keys = {
        "build": list(plan.build),
        "image": plan.image,
        "reports": list(plan.reports),
        "services": [written(one) for one in plan.services],
        "env": dict(plan.env),
    }
    others = config.model_dump(mode="json", exclude_defaults=True, exclude={"setup", *keys})
    settings = {"setup": list(plan.setup)} | {key: value for key, value in keys.items() if value}
    return yaml.dump(
        settings | others, None, _Dumper, sort_keys=False, width=10**6, allow_unicode=True
    )
