"""Whom we trust, and which kinds of TLS we speak."""

import ctypes
import os
import ssl
from importlib import resources
from pathlib import Path
from typing import Any

import pycurl
from scrapy.settings import BaseSettings

from spidersvc.protocol.errors import BadInput

# Each version's value as the lowest and as the highest.
VERSIONS = {
    "TLSv1.0": (pycurl.SSLVERSION_TLSv1_0, pycurl.SSLVERSION_MAX_TLSv1_0),
    "TLSv1.1": (pycurl.SSLVERSION_TLSv1_1, pycurl.SSLVERSION_MAX_TLSv1_1),
    "TLSv1.2": (pycurl.SSLVERSION_TLSv1_2, pycurl.SSLVERSION_MAX_TLSv1_2),
    "TLSv1.3": (pycurl.SSLVERSION_TLSv1_3, pycurl.SSLVERSION_MAX_TLSv1_3),
}


def authorities() -> tuple[str | None, str | None]:
    """The file and the folder with trusted certificates: the system's, or else Mozilla's."""
    paths = ssl.get_default_verify_paths()
    file = paths.cafile
    folder = paths.capath if paths.capath and any(Path(paths.capath).iterdir()) else None
    if not file and not folder:
        import certifi

        file = certifi.where()
    # The system's folder repeats its file, and libcurl caches only a file that comes alone.
    chosen = os.environ.keys() & {"SSL_CERT_FILE", "SSL_CERT_DIR"}
    return file, folder if chosen or not file else None


def check_authorities() -> None:
    """OpenSSL would pass over what it cannot find, and every site would seem to be at fault."""
    if file := os.environ.get("SSL_CERT_FILE"):
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(file)
        except ssl.SSLError:
            raise BadInput(
                f"SSL_CERT_FILE: {file!r} holds no certificate in PEM form. To convert a DER "
                "file: openssl x509 -inform der -in FILE -out authority.pem"
            ) from None
        except OSError as error:
            raise BadInput(f"SSL_CERT_FILE: {file!r}: {error.strerror}") from None
    if (folder := os.environ.get("SSL_CERT_DIR")) and not any(
        Path(part).is_dir() for part in folder.split(os.pathsep)
    ):
        raise BadInput(f"SSL_CERT_DIR: {folder!r} is no folder")


def configure_openssl() -> None:
    """Load openssl.conf. libcurl has no option for what it sets, and pycurl's wheels read no file.

    The function is looked up through pycurl, whose OpenSSL need not be Python's.
    """
    library = ctypes.CDLL(pycurl._pycurl.__file__)
    if load := getattr(library, "CONF_modules_load_file", None):
        with resources.as_file(resources.files(__package__) / "openssl.conf") as path:
            load(os.fsencode(path), None, ctypes.c_ulong(0))


def tls_options(settings: BaseSettings) -> dict[int, Any]:
    file, folder = authorities()
    verify = settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES")
    lowest = VERSIONS.get(settings["DOWNLOAD_TLS_MIN_VERSION"], (0, 0))[0]
    highest = VERSIONS.get(settings["DOWNLOAD_TLS_MAX_VERSION"], (0, 0))[1]
    return {
        **dict.fromkeys((pycurl.CAINFO, pycurl.PROXY_CAINFO), file),
        **dict.fromkeys((pycurl.CAPATH, pycurl.PROXY_CAPATH), folder),
        **dict.fromkeys((pycurl.SSL_VERIFYPEER, pycurl.PROXY_SSL_VERIFYPEER), verify),
        **dict.fromkeys((pycurl.SSL_VERIFYHOST, pycurl.PROXY_SSL_VERIFYHOST), 2 * verify),
        pycurl.SSL_CIPHER_LIST: settings["DOWNLOADER_CLIENT_TLS_CIPHERS"] or "DEFAULT",
        pycurl.SSLVERSION: lowest | highest,
    }
