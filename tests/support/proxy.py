"""A mock proxy, which also lets tests reach named hosts, and certificates for https."""

import contextlib
import datetime
import ipaddress
import socket
import ssl
import threading
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.site import Reply, Site


class ProxyPages:
    """Pages for a Site that acts as a proxy. `pages` are keyed by whole URL; CONNECT goes to the
    loopback port that `tunnels` gives for "host:port"."""

    def __init__(self, pages=None, tunnels=None, authorization=None):
        self.pages, self.tunnels, self.authorization = pages or {}, tunnels or {}, authorization

    def get(self, _target):
        return self._answer

    def _answer(self, visit):
        if visit.headers.get("proxy-authorization") != self.authorization:
            return Reply("who are you?", 407)
        if visit.method == "CONNECT":
            return self._tunnel(visit)
        assert urlsplit(visit.path).netloc == visit.headers["host"]
        page = self.pages.get(visit.path, Reply("not found", 404))
        return page(visit) if callable(page) else page

    def _tunnel(self, visit):
        if visit.path not in self.tunnels:
            return Reply("no such host", 403)
        with socket.create_connection(("127.0.0.1", self.tunnels[visit.path])) as target:
            visit.socket.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
            threading.Thread(target=_pump, args=(target, visit.socket), daemon=True).start()
            _pump(visit.socket, target)
        return None


class SocksProxy(Site):
    """SOCKS5 with a login. `pages` maps each host name that it knows to a loopback port."""

    def _talk(self, client, connection):
        with contextlib.suppress(OSError), client, client.makefile("rb") as stream:
            stream.read(stream.read(2)[1])
            client.sendall(b"\x05\x02")
            login = stream.read(stream.read(2)[1]), stream.read(stream.read(1)[0])
            client.sendall(b"\x01\x00" if login == (b"me", b"hunter2") else b"\x01\x01")
            host = stream.read(stream.read(5)[4]).decode()
            stream.read(2)
            with socket.create_connection(("127.0.0.1", self.pages[host])) as target:
                client.sendall(b"\x05\x00\x00\x01" + bytes(6))
                threading.Thread(target=_pump, args=(target, client), daemon=True).start()
                _pump(client, target)


def _pump(source, sink):
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)


def self_signed(folder, *names):
    """A server's TLS context, and the file that makes a client trust it (SSL_CERT_FILE)."""
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name.from_rfc4514_string(f"CN={names[0]}")
    now = datetime.datetime.now(datetime.UTC)
    alternatives = [
        x509.IPAddress(ipaddress.ip_address(name)) if name[0].isdigit() else x509.DNSName(name)
        for name in names
    ]
    day = datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName(alternatives), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, path = serialization.Encoding.PEM, folder / f"{names[0]}.pem"
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    path.write_bytes(certificate.public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context, path
