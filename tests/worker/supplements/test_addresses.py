"""Where submodules and large files may come from. Nothing here makes a request."""

import pytest

from worker.supplements.lfs import is_githubs
from worker.supplements.readers import Refused, Remote, name_in

PARENT = Remote(1, "https://github.com/acme/shop.git", "acme/shop", None)


@pytest.mark.parametrize(
    "url",
    [
        "../lib",
        "../../acme/lib.git",
        "git@github.com:acme/lib.git",
        "ssh://git@github.com:22/acme/lib",
        "https://user@GitHub.com/acme/lib.git/",
        "git://github.com/acme/lib.git",
    ],
)
def test_each_way_to_write_a_repository(url):
    assert name_in(url, PARENT) == "acme/lib"


@pytest.mark.parametrize(
    "url",
    [
        "",
        "/srv/acme/lib",
        "file:///acme/lib",
        "../../../acme/lib",
        "https://github.com.example.invalid/acme/lib",
        "https://github.com@example.invalid/acme/lib",
        "https://github.com/acme/..",
        "https://github.com/acme/lib/collaborators",
        "https://github.com/acme/lib?x",
        "ext::true",
    ],
)
def test_any_other_address_is_refused(url):
    with pytest.raises(Refused):
        name_in(url, PARENT)


@pytest.mark.parametrize(
    ("own", "link", "is_followed"),
    [
        ("github.com", "https://github-cloud.githubusercontent.com/a", True),
        ("git.example", "https://media.git.example/a", True),
        ("git.example", "https://github-cloud.githubusercontent.com/a", False),
        ("git.example", "https://notgit.example/a", False),
        ("git.example", "http://git.example/a", False),
        ("git.example", "https://git.example:8443/a", False),
        ("git.example", "https://other.invalid\\@git.example/a", False),
    ],
)
def test_a_large_file_comes_only_from_the_installations_host(own, link, is_followed):
    assert is_githubs(link, f"https://{own}/acme/shop.git") == is_followed
