"""Which of the worker's own toolchains a build may use, and what must stay hidden."""

import hashlib
import os
import pwd
import shutil
import sys
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from worker.builds.credential_files import credential_files
from worker.builds.settings import BuildSettings

SYSTEM = tuple(map(Path, ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")))
SYSTEM_LINKS = tuple(folder for folder in SYSTEM if folder.is_symlink())
TOOLS = (
    *("python3", "python", "uv", "node", "npm", "pnpm", "yarn", "go", "cargo", "rustc"),
    *("java", "mvn", "gradle", "ruby", "php", "dotnet", "cc", "gcc", "clang", "cmake", "make"),
)


@dataclass(frozen=True)
class HostTools:
    path: str
    variables: dict[str, str]
    visible: list[Path]  # beyond the system's folders
    hidden: list[Path]  # secrets that lie inside something visible
    prefixes: list[Path]  # visible folders in which a package manager may keep its settings

    def credentials(self, wanted: Collection[Path]) -> list[Path]:
        """Where a sandbox would show credential files. Asked each time, as logins come and go."""
        real = {file.resolve() for file in credential_files(self.prefixes)} - set(wanted)
        shown = (place for place in [*SYSTEM, *self.visible] if place not in SYSTEM_LINKS)
        found = {
            place / file.relative_to(root)
            for place in (shown if real else ())
            for root in [place.resolve()]
            for file in real
            if file.is_relative_to(root)
        }
        return sorted(file for file in found if not _under(file.parent, [*found, *self.hidden]))


def identity(path: str) -> str:
    """Changes when a tool on `path` is replaced, added or removed."""
    marks = []
    for folder in dict.fromkeys(path.split(os.pathsep)):
        for tool in TOOLS:
            if os.access(f"{folder}/{tool}", os.X_OK):
                status = Path(folder, tool).stat()
                marks.append(f"{folder}/{tool} {status.st_size} {status.st_mtime_ns}")
    for toolchain in sorted(_rustup_home().glob("toolchains/*/bin/rustc")):
        marks.append(f"{toolchain} {toolchain.stat().st_mtime_ns}")
    return hashlib.sha256(os.fsencode("\n".join(marks))).hexdigest()[:16]


def search_path() -> list[Path]:
    """The worker's PATH, with a version manager's shims replaced by the versions they select."""
    folders: list[Path] = []
    for folder in map(Path, os.get_exec_path()):
        if folder.is_absolute() and os.access(folder, os.X_OK):
            folders += _selected(folder.parent) if folder.name == "shims" else [folder]
    # Last, so that they are found only under a name such as `python3.9`.
    managers = (Path(folder).parent for folder in os.get_exec_path() if folder.endswith("/shims"))
    pythons = (path for root in managers for path in root.glob("versions/3.*/bin/python3"))
    others = [python.parent for python in sorted(pythons, reverse=True)]
    return list(dict.fromkeys([*folders, *others]))


def find(settings: BuildSettings) -> HostTools:
    keys = (settings.private_key_file, settings.signing_key_file)
    secrets = [settings.data_dir, *(key.expanduser().resolve() for key in keys if key)]
    if sys.prefix != sys.base_prefix:
        secrets.append(Path(sys.prefix).resolve())
    homes = {Path.home().resolve(), *(Path(user.pw_dir) for user in pwd.getpwall())}
    homes -= {folder for folder in homes if _under(folder, SYSTEM)}

    def shareable(place: Path) -> bool:
        real = place.resolve()
        return not _under(real, secrets) and not any(_under(home, [real]) for home in homes)

    def installation(folder: Path) -> Path:
        """A toolchain's whole prefix, but only the programs of ~/.local or ~/.cargo."""
        prefix = folder.parent
        personal = prefix.name.startswith(".") and prefix.parent.resolve() in homes
        complete = any((prefix / part).is_dir() for part in ("lib", "libexec", "pkg"))
        own = folder.name == "bin" and complete and not personal and shareable(prefix)
        return prefix if own else folder

    folders = [folder for folder in search_path() if shareable(folder)]
    visible = list(settings.sandbox_paths)
    for folder in folders:
        programs = [folder / tool for tool in TOOLS if os.access(folder / tool, os.X_OK)]
        visible.append(installation(folder) if programs else folder)
        # ~/.local/bin/node, or a virtual environment's python, is a link into the real prefix.
        targets = {hop.parent for program in programs for hop in _hops(program)}
        visible += [installation(target) for target in targets if shareable(target)]
    path = os.pathsep.join(map(str, dict.fromkeys([*folders, Path("/usr/bin"), Path("/bin")])))
    variables = {}
    if shutil.which("rustup", path=path) and shareable(_rustup_home()):
        visible.append(_rustup_home())
        variables["RUSTUP_HOME"] = str(_rustup_home())
    outermost: list[Path] = []
    for place in sorted(set(visible)):
        if place.exists() and not _under(place, [*SYSTEM, *outermost]):
            outermost.append(place)
    hidden = [
        shown / secret.relative_to(shown.resolve())
        for shown in [*SYSTEM, *outermost]
        for secret in secrets
        if secret.exists() and secret.is_relative_to(shown.resolve())
        if not _under(secret.parent, secrets)
    ]
    prefixes = {Path("/usr"), Path("/usr/local"), *visible}
    return HostTools(path, variables, outermost, hidden, sorted(prefixes))


def _under(place: Path, folders: Iterable[Path]) -> bool:
    return any(f"{place}/".startswith(f"{folder}".rstrip("/") + "/") for folder in folders)


def _hops(program: Path) -> Iterator[Path]:
    while program.is_symlink():
        program = Path(os.path.normpath(program.parent.resolve() / program.readlink()))
        if not program.is_relative_to("/etc"):  # alternatives, which every sandbox has
            yield program


def _selected(manager: Path) -> list[Path]:
    """The versions that pyenv, rbenv or nodenv would run. Their shims need the whole manager."""
    chosen = os.environ.get(f"{manager.name.lstrip('.').upper()}_VERSION", "").replace(":", " ")
    if not chosen and (manager / "version").is_file():
        chosen = (manager / "version").read_text()
    versions = manager / "versions"
    found = (
        [*versions.glob(f"{name}/bin"), *sorted(versions.glob(f"{name}.*/bin"), reverse=True)]
        for name in chosen.split()
    )
    return [matches[0] for matches in found if matches]


def _rustup_home() -> Path:
    return Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup")
