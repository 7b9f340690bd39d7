"""Submodules, Git LFS files and tags, from the stand-in into a build."""

import itertools

import pytest

from tests.support import shop

ATTRIBUTES = {".gitattributes": "*.bin filter=lfs -text\n"}
_numbers = itertools.count()


def create(stage, files, **options):
    return stage.github.create_repository(f"acme/part-{next(_numbers)}", files, **options)


def building(command):
    return {".github/mikado.yml": f"build: |\n  {command}\n"}


def pin(repository, path, other, url=None):
    clone = repository.clone()
    (clone.path / path).mkdir(parents=True)
    clone.git(
        "update-index", "--add", "--cacheinfo", f"160000,{other.refs['refs/heads/main']},{path}"
    )
    url = url or f"../{other.full_name.partition('/')[2]}.git"
    clone.commit("Pin", {".gitmodules": f'[submodule "a.b"]\n\tpath = {path}\n\turl = {url}\n'})
    clone.push()


def start(stage, repository, kind, *words):
    return stage.open(repository=repository).say(f"start {shop.GOAL}", kind, *words).body


def test_a_build_has_nested_submodules_their_large_files_and_the_tag(stage):
    inner = create(stage, {"deep.txt": "deep"}, private=False, installed=False)
    library = create(stage, ATTRIBUTES)
    clone = library.clone()
    clone.commit("Data", {"data.bin": library.store_large_file(b"large")})
    clone.push()
    pin(library, "inner", inner, f"git@127.0.0.1:{inner.full_name}.git")
    seen = "$(cat vendor/lib/inner/deep.txt vendor/lib/data.bin; git describe --dirty)"
    no_token = "! grep -rq -e ghs_ -e 127.0.0.1 .git"
    project = create(stage, building(f'[ "{seen}" = deeplargev1.4.0 ]; {no_token}'))
    clone = project.clone()
    clone.git("tag", "-a", "-m", "Release", "v1.4.0")
    clone.push_refs("v1.4.0")
    pin(project, "vendor/lib", library)
    assert "Passed over" not in start(stage, project, "goal")


def test_large_files_are_fetched_and_checked(stage):
    project = create(stage, ATTRIBUTES | building("grep -q whole a.bin; ! grep -q forged b.bin"))
    files = {
        name: project.store_large_file(text)
        for name, text in (("a.bin", b"whole"), ("b.bin", b"honest"))
    }
    next(f for f in project.git_dir.glob("lfs-*") if f.read_text() == "honest").write_text("forged")
    clone = project.clone()
    clone.commit("Data", files | {".lfsconfig": "[lfs]\nurl = /elsewhere\n"})
    clone.push()
    assert "a.bin` is not" not in start(stage, project, "goal", "`b.bin` is not fetched")


@pytest.mark.parametrize(
    "case", ["public parent", "one more reader", "not installed", "other host"]
)
def test_a_submodule_that_a_reader_may_not_read_stays_empty(stage, case):
    library = create(stage, {"secret": "x"}, installed=case != "not installed")
    project = create(stage, building("test ! -e lib/secret"), private=case != "public parent")
    if case == "one more reader":
        project.set_role("guest", "read")
    url = f"https://git.invalid/{library.full_name}.git" if case == "other host" else None
    pin(project, "lib", library, url)
    start(stage, project, "goal", "`lib` is not fetched")
    assert not list(stage.launcher.data_dir.glob(f"mirrors/*/supplements/{library.id}.git"))


def test_a_submodule_is_checked_again_though_it_was_fetched_before(stage):
    library = create(stage, {"secret": "x"})
    project = create(stage, building("test -e lib/secret || test -e later"))
    pin(project, "lib", library)
    assert "Passed over" not in start(stage, project, "goal")
    project.set_role("guest", "read")
    second = stage.open(repository=project, branch="second", first={"later": ""})
    second.say(f"start {shop.GOAL}", "goal", "`lib` is not fetched")
