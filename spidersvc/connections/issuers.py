"""Fetching the intermediate certificate that a server forgot to send, as browsers do."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7
from OpenSSL import crypto
from scrapy import Request
from scrapy.http import Response

from spidersvc.connections.errors import FetchError
from spidersvc.connections.meta import CERTIFICATES_ONLY, FOR_ISSUER
from spidersvc.connections.transport.tls import authorities

Download = Callable[[Request], Awaitable[Response]]

_MOST_MISSING = 3
_META = {
    FOR_ISSUER: True,
    "dont_obey_robotstxt": True,
    "dont_cache": True,
    "download_maxsize": 256 * 1024,
}


async def missing_issuers(origin: str, download: Download) -> bytes | None:
    """The missing certificates as PEM, or None if they lead to no authority that we trust."""
    with suppress(FetchError, ValueError, x509.ExtensionNotFound):
        sent = await download(Request(origin, meta={**_META, CERTIFICATES_ONLY: True}))
        leaf, *chain = x509.load_pem_x509_certificates(sent.body)
        for _ in range(_MOST_MISSING):
            url = _issuer_url(chain[-1] if chain else leaf)
            chain += _certificates((await download(Request(url, meta=_META))).body)
            if trusted := await asyncio.to_thread(_trusted_issuers, leaf, chain):
                return trusted
    return None


def _issuer_url(certificate: x509.Certificate) -> str:
    for place in certificate.extensions.get_extension_for_class(
        x509.AuthorityInformationAccess
    ).value:
        url = str(place.access_location.value)
        is_issuer = place.access_method == x509.AuthorityInformationAccessOID.CA_ISSUERS
        if is_issuer and url.startswith(("http://", "https://")):
            return url
    raise ValueError("the certificate does not say where its issuer's is")


def _certificates(body: bytes) -> list[x509.Certificate]:
    """Authorities publish theirs as DER, PKCS #7 or PEM."""
    with suppress(ValueError):
        return [x509.load_der_x509_certificate(body)]
    with suppress(ValueError):
        return pkcs7.load_der_pkcs7_certificates(body)
    return x509.load_pem_x509_certificates(body)


def _trusted_issuers(leaf: x509.Certificate, chain: list[x509.Certificate]) -> bytes | None:
    """libcurl will trust what it is given, so only a verified chain may be returned."""
    store = crypto.X509Store()
    store.load_locations(*authorities())
    convert: Any = crypto.X509.from_cryptography
    try:
        context = crypto.X509StoreContext(store, convert(leaf), list(map(convert, chain)))
        verified = context.get_verified_chain()
    except crypto.X509StoreContextError:
        return None
    return b"".join(each.to_cryptography().public_bytes(Encoding.PEM) for each in verified[1:])
