"""What the bot needs of the machine that it runs on."""

import re
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Iterator

from bot.doctor.finding import Finding
from worker.builds.settings import ENV_FILE
from worker.git.objects import sign
from worker.runtime.data_dir import open_to_others
from worker.settings import Settings

_OLDEST_GIT = (2, 38)  # for `merge-tree --write-tree`


def git() -> Finding:
    fix = "Install git {}.{} or newer.".format(*_OLDEST_GIT)
    if not shutil.which("git"):
        return Finding("FAIL", "git", "git is not on PATH.", fix)
    said = subprocess.run(["git", "--version"], capture_output=True, text=True).stdout.strip()
    version = tuple(map(int, re.findall(r"\d+", said)[:2]))
    if version < _OLDEST_GIT:
        return Finding("FAIL", "git", f"{said or 'This git'} is too old.", fix)
    return Finding("ok", "git", said)


def ps() -> Finding:
    if found := shutil.which("ps"):
        return Finding("ok", "ps", found)
    text = "ps is not on PATH, so a git that hangs cannot be ended."
    return Finding("FAIL", "ps", text, "Install procps.")


def data_dir(settings: Settings) -> Finding:
    folder = settings.data_dir
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        text = f"MIKADO_DATA_DIR ({folder}) cannot be written: {error.strerror}."
        return Finding("FAIL", "data", text, "Give it to the bot's user, or choose another folder.")
    if exposed := open_to_others(folder):
        text = f"Other users can read the code in {exposed[0]}."
        fix = f"Restart the bot as the owner of {exposed[0]}, or: chmod 700 {exposed[0]}"
        return Finding("FAIL", "data", text, fix)
    return Finding("ok", "data", f"{folder}, {shutil.disk_usage(folder).free / 2**30:.1f} GB free")


def exposed_secrets(settings: Settings) -> Iterator[Finding]:
    for file in (settings.data_dir / ENV_FILE, settings.private_key_file):
        if file and file.is_file() and file.stat().st_mode & stat.S_IROTH:
            yield Finding("warn", "secrets", f"Anyone may read {file}.", f"chmod 600 {file}")


def signing(settings: Settings) -> Finding:
    if settings.signing_key_file is None:
        return Finding("ok", "signing", "off")
    if not shutil.which("ssh-keygen"):
        text = "MIKADO_SIGNING_KEY_FILE is set, but ssh-keygen is not on PATH."
        return Finding("FAIL", "signing", text, "Install openssh-client.")
    try:
        sign(settings.signing_key_file, b"")
    except OSError:
        fix = "Give an SSH private key without a passphrase, of mode 600, that the bot's user owns."
        return Finding("FAIL", "signing", "MIKADO_SIGNING_KEY_FILE cannot sign.", fix)
    if not settings.committer_email:
        text = "GitHub will show the signatures as unverified: an App cannot own a signing key."
        fix = "Set MIKADO_COMMITTER_EMAIL to a verified address of the account that has the key."
        return Finding("warn", "signing", text, fix)
    return Finding("ok", "signing", f"as {settings.committer_email}")
