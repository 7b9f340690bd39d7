"""The commands that install a Node project's packages, by npm, pnpm, Yarn or Bun."""

import re
from dataclasses import dataclass
from datetime import timedelta

from mikado.model.verdict import Fallback
from mikado.toolchains.tree import Tree, found
from mikado.toolchains.workflows import Job

_PNPM = {"5": "7", "6": "8"}  # by the lock file's version
# Scripts call the manager by name, so it has to be on the PATH.
_COREPACK = "mkdir -p ~/.local/bin && corepack enable --install-directory ~/.local/bin yarn"
_ANY_PNPM = (
    "printf '%s\\n' manage-package-manager-versions=false package-manager-strict=false >> ~/.npmrc"
)


@dataclass(frozen=True)
class Manager:
    runner: str  # of scripts
    setup: tuple[str, ...]
    lenient: tuple[str, ...]  # heeds neither a stale lock file, nor engines, nor failed scripts

    def fallbacks(self, tree: Tree) -> list[Fallback]:
        sign = "^The setup command failed"
        fallbacks = [Fallback("install", sign, self.setup, self.lenient)]
        if tree.day and self.setup[0].startswith("npm install") and self.runner == "npm":
            dated = f"{self.setup[0]} --before {tree.day + timedelta(1)}"
            fallbacks.append(Fallback("release", "", self.setup, (dated,)))
        return fallbacks


def manager_of(tree: Tree, declared: str, job: Job | None) -> Manager:
    name, version = declared.partition("@")[0], found(r"@(\d[\w.-]*)", declared)
    if name == "pnpm" or (not name and tree.first("pnpm-lock.yaml", "pnpm-workspace.yaml")):
        return _pnpm(tree, version, job)
    if name == "yarn" or (not name and "yarn.lock" in tree.files):
        is_locked = "yarn.lock" in tree.files
        if ".yarnrc.yml" in tree.files or re.match(r"yarn@[2-9]", declared):
            setup = _COREPACK, "yarn install" + " --immutable" * is_locked
            lenient = "YARN_ENABLE_SCRIPTS=0 yarn install --no-immutable"
            return Manager("yarn", setup, (_COREPACK, lenient))
        setup = "npm install -g yarn@1", "yarn install" + " --frozen-lockfile" * is_locked
        lenient = "yarn config set ignore-engines true && yarn install --ignore-scripts"
        return Manager("yarn", setup, (setup[0], lenient))
    locked = tree.first("package-lock.json", "npm-shrinkwrap.json")
    if name == "bun" or (not locked and tree.first("bun.lock", "bun.lockb")):
        setup = f"npm install -g bun@{version or 1}", "bun install"
        return Manager("bun", setup, ("npm install -g bun@1", "bun install --ignore-scripts"))
    installs = [one.words for one in job.commands if one.words[0] == "npm"] if job else []
    flags = [f for f in ("--legacy-peer-deps", "--force") if any(f in one for one in installs)]
    install = " ".join(["npm ci" if locked else "npm install", *flags])
    scripts = "npm rebuild || true", "npm run prepare --if-present || true"
    return Manager("npm", (install,), ("npm install --force --ignore-scripts", *scripts))


def _pnpm(tree: Tree, version: str, job: Job | None) -> Manager:
    usual = _PNPM.get(found(r"^lockfileVersion: *\W?(\d+)", tree.text("pnpm-lock.yaml")), "10")
    asked = job.actions.get("pnpm/action-setup", {}).get("version", "") if job else ""
    version = version or found(r"^(\d[\d.]*)$", asked) or usual
    frozen = "" if "pnpm-lock.yaml" in tree.files else "no-"
    setup = f"npm install -g pnpm@{version}", f"pnpm install --{frozen}frozen-lockfile"
    install = "pnpm install --no-frozen-lockfile --ignore-scripts --config.engine-strict=false"
    return Manager("pnpm", setup, (f"npm install -g pnpm@{usual}", _ANY_PNPM, install))
