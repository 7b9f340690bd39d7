import subprocess

import pytest
from kombu.exceptions import OperationalError

from demo.launcher import free_port
from tests.support.redis_server import RedisServer
from worker.runtime.queues import BUILDS, Queues


def test_the_queue_trusts_only_a_certificate_that_it_can_verify(tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    self_signed = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost"
    command = ["openssl", *self_signed.split(), "-out", certificate, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    port = free_port()
    tls = {"port": port, "cert-file": certificate, "key-file": key, "auth-clients": "no"}
    with RedisServer(tmp_path, **{f"tls-{name}": value for name, value in tls.items()}) as server:
        server.client.ping()
        url = server.url.replace("redis:", "rediss:")
        url = url.replace(f"127.0.0.1:{server.port}", f"localhost:{port}")
        with pytest.raises(OperationalError, match="certificate verify failed"):
            Queues(url).call_a_worker()
        url = url.removesuffix("/0") + "/1"  # or Celery would use the same connection again
        trusting = Queues(f"{url}?ssl_ca_certs={certificate}")
        trusting.call_a_worker()
        assert trusting.depth(BUILDS) == 1
