import subprocess

from tests.support.world import BOT
from worker.git.objects import Objects


def test_git_verifies_the_bots_signature(tmp_path):
    key, signers, git = tmp_path / "key", tmp_path / "signers", tmp_path / "git"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    subprocess.run(["git", "init", "--bare", "--quiet", git], check=True)
    signers.write_text(f"{BOT.email} {key.with_suffix('.pub').read_text()}")
    with Objects(git, BOT, key) as objects:
        commit = objects.new_commit(objects.write(None, "a", b""), [], "Für Zoë\n\nWhy.\n")
    verify = ["git", "-c", f"gpg.ssh.allowedSignersFile={signers}", "verify-commit", commit]
    assert subprocess.run(verify, cwd=git).returncode == 0
    assert subprocess.run(["git", "fsck", "--strict"], cwd=git).returncode == 0
