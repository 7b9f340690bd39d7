"""A second build of a Go and a Cargo project, beside the same commands in a kept checkout."""

import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.measuring import timed
from mikado.config_file import parse_config
from mikado.toolchains.plan import plan_for
from tests.worker.builds.bench import Bench, never

PARTS, FUNCTIONS = 10, 200  # of the dependency, and of the project


def _go(package: str, calls: str) -> str:
    body = "func F{0}(n int) string {{ return fmt.Sprint(n*{0}, {1}) }}\n"
    functions = "".join(body.format(n, calls) for n in range(FUNCTIONS))
    return f'package {package}\n\nimport "fmt"\n{functions}'


def go_project() -> tuple[dict[str, str], str, str]:
    files = {
        "go.mod": "module shop\n\ngo 1.19\n\nrequire ledger v1.0.0\n\nreplace ledger => ./ledger\n",
        "ledger/go.mod": "module ledger\n\ngo 1.19\n",
    }
    for n in range(PARTS):
        files[f"ledger/p{n}/p.go"] = _go("p", "n")
        own = _go("own", "p.F1(n)").replace('import "fmt"', f'import ("fmt"; "ledger/p{n}")')
        files[f"own{n}/own.go"] = own
        files[f"own{n}/own_test.go"] = (
            'package own\n\nimport "testing"\n\nfunc TestF(t *testing.T) { t.Log(F1(1)) }\n'
        )
    return files, "own0/own.go", "var Edit = {}\n"


def cargo_project() -> tuple[dict[str, str], str, str]:
    def functions(calls: str) -> str:
        body = 'pub fn f{0}(n: u64) -> String {{ format!("{{}} {{}}", n * {0}, {1}) }}\n'
        return "".join(body.format(n, calls) for n in range(FUNCTIONS))

    crate = '[package]\nname = "{}"\nversion = "1.0.0"\nedition = "2021"\n'
    files = {
        "Cargo.toml": crate.format("shop") + "[dependencies]\n",
        ".cargo/config.toml": 'source = {crates-io.replace-with = "v", v.directory = "vendor"}\n',
        "src/lib.rs": "#[test]\nfn runs() { own0::f1(1); }\n",
    }
    for n in range(PARTS):
        files["Cargo.toml"] += f'p{n} = "1"\n'
        files[f"vendor/p{n}/Cargo.toml"] = crate.format(f"p{n}")
        files[f"vendor/p{n}/.cargo-checksum.json"] = '{"files": {}}'
        files[f"vendor/p{n}/src/lib.rs"] = functions("n")
        files[f"src/own{n}.rs"] = functions(f"p{n}::f1(n)")
        files["src/lib.rs"] += f"pub mod own{n};\n"
    return files, "src/own0.rs", "pub const EDIT: u8 = {};\n"


def figure(folder: Path, files: dict[str, str], edited: str, line: str) -> str:
    """Each build follows an edit to one file."""
    plan = plan_for(parse_config(None), files, files.get)
    bench, kept, times = Bench(folder, "bubblewrap"), folder / "kept", []
    for path, text in files.items():
        (kept / path).parent.mkdir(parents=True, exist_ok=True)
        (kept / path).write_text(text)
    run = partial(subprocess.run, shell=True, cwd=kept, check=True, capture_output=True)
    run(" && ".join(plan.setup) or "true")
    for number in range(6):
        text = files[edited] + line.format(number)
        (kept / edited).write_text(text)
        result = bench.builder.build(bench.commit(files | {edited: text}), plan, never)
        assert result.green and result.reading.tests_run, result.log
        times.append((result.seconds, timed(partial(run, " && ".join(plan.build)))))
    ours, local = map(statistics.median, zip(*times[1:], strict=True))
    return f"{ours:.2f} s = {ours / local:.2f} times the local {local:.2f} s"


def run() -> Iterator[tuple[str, str]]:
    for tool, project in (("go", go_project), ("cargo", cargo_project)):
        with tempfile.TemporaryDirectory() as folder:
            found = figure(Path(folder), *project()) if shutil.which(tool) else "not installed"
            yield f"A second build with {tool}", found
