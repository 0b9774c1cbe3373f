"""Certificates for tests, made by the openssl program."""

import ssl
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness.needs import need_program


@dataclass
class Pair:
    """A certificate and its key, in PEM files."""

    cert: Path
    key: Path

    @staticmethod
    def at(stem: Path) -> "Pair":
        return Pair(stem.with_suffix(".crt"), stem.with_suffix(".key"))

    @property
    def flags(self) -> tuple[str | Path, ...]:
        return ("--tls-cert", self.cert, "--tls-key", self.key)


def issue(stem: Path, subject: str, *extensions: str, issuer: Pair | None = None) -> Pair:
    """Writes `stem`.crt and `stem`.key. With no issuer the certificate signs itself."""
    pair = Pair.at(stem)
    command: list[str | Path] = [need_program("openssl"), "req", "-x509", "-days", "2", "-subj", subject]
    command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    command += ["-out", pair.cert, "-keyout", pair.key]
    command += ["-CA", issuer.cert, "-CAkey", issuer.key] if issuer else []
    for extension in extensions:
        command += ["-addext", extension]
    subprocess.run(command, check=True, capture_output=True)
    return pair


def issue_for_server(stem: Path, *names: str) -> Pair:
    """A certificate that signs itself, for 127.0.0.1 and for names such as "DNS:runlens.runlens.svc"."""
    return issue(stem, f"/CN={stem.name}", "subjectAltName=" + ",".join(["IP:127.0.0.1", *names]))


def trusting(server: Pair, presenting: Pair | None = None) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=server.cert)
    if presenting:
        context.load_cert_chain(presenting.cert, presenting.key)
    return context
