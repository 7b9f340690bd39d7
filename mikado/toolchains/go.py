"""Go modules."""

from collections.abc import Sequence

from mikado.model.verdict import Fallback
from mikado.toolchains.project import Project
from mikado.toolchains.tree import Tree, found
from mikado.toolchains.workflows import Job, job_running

# Without -e, the compiler stops at a package's tenth error. Without -v, no test is counted.
_BUILD, _TEST = "go build -gcflags=-e ./...", "go test -gcflags=-e -v ./..."
# A newer Go's vet finds fault with tests that ran on the project's own.
_WITHOUT_VET = Fallback(
    "command",
    r"\[build failed\]",
    build=(_TEST,),
    build_instead=(_TEST.replace("-v", "-vet=off -v"),),
)


def project(tree: Tree, jobs: Sequence[Job]) -> Project | None:
    if "go.mod" not in tree.files:
        return None
    job = job_running(jobs, tree.folder, r"go test|gotestsum|make .*test")
    # The `go` line is only the oldest release that will do.
    versions = [found(r"^go\s+(1\.\d{1,3})", tree.text("go.mod"), "1")]
    versions += job.versions["go"] if job else []
    version = max(versions, key=lambda one: [int(part) for part in one.split(".")])
    fetch = () if "vendor/modules.txt" in tree.files else ("go mod download",)
    return Project(
        ("go.mod",),
        f"golang:{version}",
        setup=fetch,
        build=(_BUILD, _TEST),
        fallbacks=(_WITHOUT_VET,),
        tests=len(tree.matching(r".*_test\.go")),
        version="go version",
        job=job,
    )
