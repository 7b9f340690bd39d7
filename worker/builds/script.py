"""The script that a sandbox runs: one fixed environment, whatever the sandbox, then the command."""

import os
import re
import shlex
import ssl
from collections.abc import Mapping, Sequence
from pathlib import Path

import requests.utils

from worker.builds.sandbox import Places

STARTED = "mikado: started"  # its first output: without it, the sandbox failed, not the command
STDIN = ".stdin"
READY = ".ready"  # appears in the inbox once the worker listens in the sandbox
CA_VARIABLES = (
    *("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT"),
    *("NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO"),
)
# uv, Node, Poetry and older pips carry their own roots, and so miss a company's authority in the
# system's store. Only the sandbox knows that store, which may be an image's.
_TRUST_THE_SYSTEM = """\
for store in /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt /etc/ssl/cert.pem
do if [ -s "$store" ]; then
  export SSL_CERT_FILE="${SSL_CERT_FILE:-$store}"
  export NODE_EXTRA_CA_CERTS="${NODE_EXTRA_CA_CERTS:-$SSL_CERT_FILE}"
  # pip heeds this one too, and lets it outrank PIP_CERT.
  export REQUESTS_CA_BUNDLE="${REQUESTS_CA_BUNDLE:-${PIP_CERT:-$SSL_CERT_FILE}}"
fi; done"""
# Some bundles hold a private key too.
_CERTIFICATE = re.compile(rb"-----BEGIN [A-Z ]*CERTIFICATE-----[^-]+-----END [A-Z ]+-----")


def environment(places: Places) -> dict[str, str]:
    """Nothing that suites test, such as NO_COLOR or TERM. Logs lose their colours when read."""
    return {
        "HOME": places.home,
        "TMPDIR": places.tmp,
        "USER": "sandbox",
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "CI": "true",
        "PYTHONUNBUFFERED": "1",  # a killed build keeps its log
        "PYTHONHASHSEED": "0",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PIP_NO_CACHE_DIR": "off",  # means no cache to every pip, while "1" crashes old ones
        # Lets Debian's pip install into the home, where the system is read-only anyway.
        "PIP_BREAK_SYSTEM_PACKAGES": "1" if places == Places() else "0",
        "POETRY_VIRTUALENVS_IN_PROJECT": "true",
        "UV_NO_CACHE": "1",
        "npm_config_update_notifier": "false",
        "npm_config_audit": "false",
        "npm_config_fund": "false",
        "npm_config_prefix": f"{places.home}/.local",
        "COREPACK_ENABLE_DOWNLOAD_PROMPT": "0",
        "COREPACK_ENABLE_AUTO_PIN": "0",
        # Images point these at folders that are read-only here.
        "CARGO_HOME": f"{places.home}/.cargo",
        "GOPATH": f"{places.home}/go",
        "GRADLE_USER_HOME": f"{places.home}/.gradle",
        "MAVEN_CONFIG": "",
        "MAVEN_OPTS": f"-Duser.home={places.home}",
    }


def certificates(places: Places, authority: bytes) -> tuple[dict[str, str], dict[str, bytes]]:
    """The worker's own CA bundles and `authority`, as variables and the files that they name."""
    variables, files = {}, {}
    usual = ssl.get_default_verify_paths().cafile or requests.utils.DEFAULT_CA_BUNDLE_PATH
    for name in CA_VARIABLES:
        bundle = Path(os.environ.get(name) or (usual if authority else ""))
        if bundle.is_file():
            variables[name] = f"{places.inbox}/.{name}.pem"
            trusted = _CERTIFICATE.findall(bundle.read_bytes() + authority)
            files[f".{name}.pem"] = b"\n".join(trusted) + b"\n"
    return variables, files


def script(
    command: str | Sequence[str],
    places: Places,
    variables: Mapping[str, str],
    *,
    network: bool,
    wait: bool,
) -> bytes:
    """Variables travel in a file because `ps` and `docker inspect` show arguments to others."""
    arguments = ["sh", "-c", command] if isinstance(command, str) else list(command)
    tools = [f"{places.tree}/.venv/bin", f"{places.tree}/node_modules/.bin"]
    tools += [f"{places.home}/{folder}/bin" for folder in (".local", ".cargo", "go")]
    exported = {**environment(places), **variables}
    lines = [
        f"cd {shlex.quote(places.tree)} || exit",
        "umask 022",
        "unset OLDPWD TERM",  # podman names a terminal although there is none
        f'export PATH={shlex.quote(":".join(tools))}:"$PATH"',
        *(f"export {shlex.quote(f'{name}={value}')}" for name, value in exported.items()),
        *[_TRUST_THE_SYSTEM] * network,
        *[f"until [ -e {places.inbox}/{READY} ]; do sleep 0.01; done"] * wait,
        f"echo {STARTED}",
        f"exec {shlex.join(arguments)} <{shlex.quote(f'{places.inbox}/{STDIN}')} 2>&1",
    ]
    return "\n".join(lines).encode(errors="replace") + b"\n"
