import shutil

import pytest

from worker.builds.dependencies import for_cargo, for_go

CRATE = '[package]\nname = "{}"\nversion = "1.0.0"\nedition = "2021"\n'
CARGO = {
    "Cargo.toml": CRATE.format("shop") + '[dependencies]\nledger = "1"\n',
    ".cargo/config.toml": 'source = {crates-io.replace-with = "v", v.directory = "vendor"}\n',
    "vendor/ledger/Cargo.toml": CRATE.format("ledger"),
    "vendor/ledger/.cargo-checksum.json": '{"files": {}}',
    "vendor/ledger/src/lib.rs": "pub fn book() -> u8 { 1 }\n",
}
GO = {
    "go.mod": "module shop\n\ngo 1.19\n\nrequire ledger v1.0.0\n\nreplace ledger => ./ledger\n",
    "ledger/go.mod": "module ledger\n\ngo 1.19\n",
    "till/main.go": "package main\n\nfunc main() {}\n",
    "till/main_test.go": "package main\n",
    "ledger/book.go": "package ledger\n\nfunc Book() int { return 1 }\n",
}
SETUP = ("date +%N > ~/set-up",)


def test_dependencies_are_compiled_as_the_build_would():
    [cargo] = for_cargo(["cd a && cargo test --release -F 'x y' slow -- --all", "make"])
    assert cargo.endswith(
        "cd a && cargo build --offline --all-targets --keep-going --release -F 'x y'"
    )
    [go] = for_go(["go vet -tags=db ./...", "go test -v -tags=db ./...", "echo go test"])
    assert "go build -tags=db fmt " in go


@pytest.mark.deploy
def test_cargo_compiles_only_what_has_changed_and_no_build_spoils_the_next(bench):
    assert shutil.which("cargo"), "this needs Cargo 1.74 or newer"
    command = "cargo test --offline --lib; cat ~/set-up; rm target/debug/deps/*ledger*"
    ends = set()
    for booked in (1, 2):
        test = f"#[test] fn books() {{ assert_eq!(ledger::book() * {booked}, {booked}); }}\n"
        said = bench.output(command, CARGO | {"src/lib.rs": test}, setup=SETUP)
        assert "Compiling shop" in said and "Compiling ledger" not in said
        ends.add(said.rpartition("\n")[2])
    assert len(ends) == 1


@pytest.mark.deploy
def test_go_compiles_only_the_project_and_no_build_spoils_the_next(bench):
    assert shutil.which("go"), "this needs Go"
    command = "go build -v .; cat ~/set-up; go clean -cache"
    ends = set()
    for name, compiled in (("A", []), ("B", ["shop"])):
        source = f'package shop\n\nimport "ledger"\n\nvar {name} = ledger.Book()\n'
        said = bench.output(command, GO | {"shop.go": source}, setup=SETUP, timeout_minutes=10)
        assert said.split("\n")[:-1] == compiled
        ends.add(said.rpartition("\n")[2])
    assert len(ends) == 1
