"""A lab's network on loopback: its own certificate authority, small servers, and a proxy."""

import base64
import ipaddress
import select
import socket
import socketserver
import ssl
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

LOGIN = "ada:open-sesame-42"


def authority(folder):
    """Writes ca.pem into `folder`. Gives its path, and the TLS context of a server it signed."""
    ca_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    signs_certificates = x509.KeyUsage(*[False] * 5, True, *[False] * 3)
    names = [x509.DNSName("localhost"), x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]

    def certificate(name, own_key, *extensions):
        now = datetime.now(UTC)
        builder = x509.CertificateBuilder(
            issuer_name=x509.Name.from_rfc4514_string("CN=Lab CA"),
            subject_name=x509.Name.from_rfc4514_string(f"CN={name}"),
            public_key=own_key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=now - timedelta(days=1),
            not_valid_after=now + timedelta(days=1),
        )
        for extension in (
            x509.SubjectKeyIdentifier.from_public_key(own_key.public_key()),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(ca_key.public_key()),
            *extensions,
        ):
            builder = builder.add_extension(extension, isinstance(extension, x509.BasicConstraints))
        return builder.sign(ca_key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)

    ca_file, server_file = folder / "ca.pem", folder / "server.pem"
    ca_file.write_bytes(
        certificate("Lab CA", ca_key, x509.BasicConstraints(True, None), signs_certificates)
    )
    secret = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    server_file.write_bytes(certificate("server", key, x509.SubjectAlternativeName(names)) + secret)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(server_file)
    return ca_file, context


def reply(body=b"{}", status="200 OK", **headers):
    headers = {"Content_Length": len(body), "Connection": "close"} | headers
    lines = [f"{name.replace('_', '-')}: {value}" for name, value in headers.items() if value != ""]
    return "\r\n".join([f"HTTP/1.1 {status}", *lines, "", ""]).encode() + body


@contextmanager
def listening(handle):
    """Runs `handle(connection)` for each client, and gives the port."""

    def serve(connection, *_):
        with suppress(OSError):  # clients hang up, and refuse certificates
            handle(connection)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), serve) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def answering(answer, tls=None, heard=None):
    """Handles one request with the bytes in `answer`, or with those that `answer()` yields."""

    def handle(connection):
        with tls.wrap_socket(connection, server_side=True) if tls else connection as client:
            head = _head(client)
            if heard is not None:
                heard.append(head)
            for piece in [answer] if isinstance(answer, bytes) else answer():
                client.sendall(piece)
            while head.startswith("POST") and client.recv(65536):
                pass  # closing with a request's body unread would reset the connection

    return handle


class Proxy:
    """Passes on requests to the ports in `allowed`, and answers 403 for every other."""

    def __init__(self, *allowed, login=None):
        self.allowed, self.login, self.passed = set(allowed), login, []

    def __call__(self, client):
        head = _head(client)
        method, target, _ = head.split(" ", 2)
        url = urlsplit(f"//{target}" if method == "CONNECT" else target)
        if self.login and f"Basic {base64.b64encode(self.login.encode()).decode()}" not in head:
            return client.sendall(reply(b"", "407 Proxy Authentication Required"))
        if url.port not in self.allowed:
            return client.sendall(reply(b"<h1>No</h1>", "403 Forbidden", Content_Type="text/html"))
        self.passed.append(url.port)
        with socket.create_connection(("127.0.0.1", url.port)) as server:
            if method == "CONNECT":
                client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                server.sendall(head.encode())
            other = {client: server, server: client}
            while ready := select.select(list(other), [], [], 5)[0]:
                if not (data := ready[0].recv(65536)):
                    break
                other[ready[0]].sendall(data)
        return None


def _head(client):
    head = b""
    while not head.endswith(b"\r\n\r\n"):
        if not (byte := client.recv(1)):
            raise ConnectionError
        head += byte
    return head.decode()
