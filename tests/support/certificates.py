"""A small authority that issues certificates for tests."""

import datetime
import ipaddress
import ssl

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa

PEM = serialization.Encoding.PEM


class Certified:
    """An authority, or with an `address` a server. Without an `issuer` it signs for itself."""

    def __init__(self, name, issuer=None, address=None, issuer_url=None):
        self.key = rsa.generate_private_key(65537, 2048)
        self.name = x509.Name.from_rfc4514_string(f"CN={name}")
        issuer, day = issuer or self, datetime.timedelta(days=1)
        now = datetime.datetime.now(datetime.UTC)
        builder = x509.CertificateBuilder(
            issuer.name, self.name, self.key.public_key(), 1, now - day, now + day
        ).add_extension(x509.BasicConstraints(ca=not address, path_length=None), critical=True)
        if address:
            names = [x509.IPAddress(ipaddress.ip_address(address))]
            builder = builder.add_extension(x509.SubjectAlternativeName(names), critical=False)
        if issuer_url:
            place = x509.AccessDescription(
                x509.AuthorityInformationAccessOID.CA_ISSUERS,
                x509.UniformResourceIdentifier(issuer_url),
            )
            builder = builder.add_extension(x509.AuthorityInformationAccess([place]), False)
        self.certificate = builder.sign(issuer.key, hashes.SHA256())
        self.der = self.certificate.public_bytes(serialization.Encoding.DER)

    def saved(self, folder):
        """The certificate and its key in one file."""
        path = folder / f"{self.certificate.fingerprint(hashes.SHA256()).hex()}.pem"
        key = self.key.private_bytes(
            PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        path.write_bytes(self.certificate.public_bytes(PEM) + key)
        return path

    def server_context(self, folder):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.saved(folder))
        return context
