"""libcurl's errors as ours, in words for a row's `detail`."""

import errno
import os
import re

import pycurl

from spidersvc.connections import errors
from spidersvc.connections.lookup import no_address
from spidersvc.connections.proxies import Proxy
from spidersvc.protocol.urls import Origin

E_WEIRD_SERVER_REPLY, E_HTTP2_STREAM, E_PROXY = 8, 92, 97
HTTP2_ERRORS = (pycurl.E_HTTP2, E_HTTP2_STREAM)
_OWN_AUTHORITY = " To trust its issuer, name that one's certificate in the variable SSL_CERT_FILE."


def proxy_refusal(status: int) -> errors.FetchError:
    if status == 407:
        return errors.ProxyWantsLogin("The proxy wants other credentials (status 407).")
    kind = errors.ConnectionFailed if status >= 500 else errors.ProxyRefused
    return kind(f"The proxy did not connect to the host (status {status}).")


def failure_of(
    error: pycurl.error, curl: pycurl.Curl, origin: Origin, proxy: Proxy | None
) -> errors.FetchError:
    """The error for a request that failed before all the response's headers had arrived."""
    code, message = error.args
    message = message.rstrip(".") or f"libcurl's error {code}"
    peer = f"the proxy {proxy.address}" if proxy else origin.authority
    if (tunnel := curl.getinfo(pycurl.HTTP_CONNECTCODE)) >= 300:
        return proxy_refusal(tunnel)
    match code:
        case pycurl.E_COULDNT_RESOLVE_HOST | pycurl.E_URL_MALFORMAT:
            return no_address(origin.host, passing=False)
        case pycurl.E_COULDNT_RESOLVE_PROXY:
            return errors.ProxyRefused(f"No address was found for {peer}.")
        case pycurl.E_COULDNT_CONNECT:
            if (number := curl.getinfo(pycurl.OS_ERRNO)) == errno.ECONNREFUSED:
                return errors.Refused(f"The connection was refused by {peer}.")
            cause = os.strerror(number) if number else "no address answered"
            return errors.ConnectionFailed(f"Could not connect to {peer}: {cause}.")
        case pycurl.E_PEER_FAILED_VERIFICATION:
            cause = re.sub(r"^SSL[^:]*: | \(\d+\)$", "", message)
            kind = errors.UnknownIssuer if "local issuer" in cause else errors.TlsFailed
            hint = _OWN_AUTHORITY if re.search("local issuer|self.signed", cause) else ""
            return kind(f"The certificate is not valid: {cause}.{hint}")
        case pycurl.E_SSL_CONNECT_ERROR | pycurl.E_SSL_CIPHER | pycurl.E_SSL_CACERT_BADFILE:
            return _handshake_failure(message.rpartition("::")[2])
        case pycurl.E_GOT_NOTHING:
            return errors.ConnectionFailed("The server closed the connection without an answer.")
        case pycurl.E_UNSUPPORTED_PROTOCOL:
            return errors.ConnectionFailed("The server's answer is not HTTP.")
    if code == E_WEIRD_SERVER_REPLY:
        return errors.ConnectionFailed(f"The server's answer is malformed: {message}.")
    if code == E_PROXY:
        return errors.ConnectionFailed(f"The proxy did not connect to the host: {message}.")
    return errors.ConnectionFailed(f"The connection broke before an answer: {message}.")


def _handshake_failure(cause: str) -> errors.FetchError:
    if re.search("reset|eof|SYSCALL|broken pipe|closed", cause, re.IGNORECASE):
        return errors.ConnectionFailed("The connection broke in the TLS handshake.")
    plain = cause in ("wrong version number", "record layer failure")
    hint = " The server may speak plain http://." if plain else ""
    return errors.TlsFailed(f"The TLS handshake failed: {cause}.{hint}")
