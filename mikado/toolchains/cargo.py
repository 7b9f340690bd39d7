"""Rust crates and workspaces."""

from collections.abc import Sequence

from mikado.toolchains.project import Project
from mikado.toolchains.tree import Tree, found
from mikado.toolchains.workflows import Job, job_running


def project(tree: Tree, jobs: Sequence[Job]) -> Project | None:
    if "Cargo.toml" not in tree.files:
        return None
    pinned = tree.text(tree.first("rust-toolchain.toml", "rust-toolchain"))
    version = found(r"""^(?:channel\s*=\s*["'])?(1\.\d+(\.\d+)?)""", pinned, "1")
    return Project(
        ("Cargo.toml",),
        f"rust:{version}",
        setup=("cargo fetch",),
        build=("cargo test --offline --workspace --no-fail-fast",),
        tests=len(tree.matching(r".*\.rs")),  # most tests are beside the code
        version="rustc --version",
        job=job_running(jobs, tree.folder, r"cargo (\+\S+ )?(test|nextest)"),
    )
