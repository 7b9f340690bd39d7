"""Keys that a sandbox can use and never sees.

It gets a stand-in, and the worker puts in the key on the way to that key's own servers. To do so
the worker ends TLS to those servers itself, with a certificate that only this one run trusts.
"""

import ssl
import tempfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from worker.builds.network.hosts import Host, literal

# Only these, since a server may repeat any other part of a request in its answer.
KEY_HEADERS = ("authorization", "x-api-key", "api-key", "x-goog-api-key")
_PEM = serialization.Encoding.PEM


@dataclass(frozen=True)
class Key:
    variable: str
    stand_in: str
    value: str = field(repr=False)
    servers: Mapping[Host, str]  # each with its scheme


def impersonate(names: Collection[str]) -> tuple[ssl.SSLContext, bytes]:
    """A server's context for the names, and the certificate of its throwaway authority."""
    now = datetime.now(UTC)
    authority, server = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    issuer = x509.Name.from_rfc4514_string("CN=mikado-bot")

    def certificate(
        subject: x509.Name, key: ec.EllipticCurvePrivateKey, extension: x509.ExtensionType
    ) -> bytes:
        signs = key is authority
        usage = x509.KeyUsage(True, False, False, False, False, signs, False, False, False)
        signer = x509.AuthorityKeyIdentifier.from_issuer_public_key(authority.public_key())
        period = now - timedelta(days=1), now + timedelta(days=30)
        return (
            x509.CertificateBuilder(
                issuer, subject, key.public_key(), x509.random_serial_number(), *period
            )
            .add_extension(x509.BasicConstraints(signs, None), critical=True)
            .add_extension(usage, critical=True)
            .add_extension(signer, critical=False)
            .add_extension(extension, critical=False)
            .sign(authority, hashes.SHA256())
            .public_bytes(_PEM)
        )

    subjects = [x509.IPAddress(ip) if (ip := literal(n)) else x509.DNSName(n) for n in names]
    subject = x509.Name.from_rfc4514_string("CN=model")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with tempfile.NamedTemporaryFile() as file:  # the ssl module reads only files
        plain = serialization.NoEncryption()
        file.write(server.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, plain))
        file.write(certificate(subject, server, x509.SubjectAlternativeName(subjects)))
        file.flush()
        context.load_cert_chain(file.name)
    identifier = x509.SubjectKeyIdentifier.from_public_key(authority.public_key())
    return context, certificate(issuer, authority, identifier)
