"""Which of the project's files a path in a log means."""

import re

_TEST_PATH = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__|__mocks__|testdata|e2e)/"
    r"|(?:^|/)(?:test_[^/]*|tests?\.\w+|conftest\.py)$"
    r"|(?:[._-](?:tests?|spec)|[a-z0-9](?:Tests?|IT))\.\w+$"
)


def is_test_path(path: str) -> bool:
    return bool(_TEST_PATH.search(path))
