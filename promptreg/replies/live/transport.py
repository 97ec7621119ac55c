"""Sends one request over a route, through the SDK with its unsafe defaults turned off."""

import ipaddress
import ssl
import urllib.request
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx2
import openai

from promptreg import limits
from promptreg.parsing.field_types import Json
from promptreg.replies.live.access import Route
from promptreg.replies.live.calls import TryAgain
from promptreg.replies.live.streams import is_stream
from promptreg.replies.request import Relay

T = TypeVar("T")
_SAFE_HEADERS = ("host", "content-length")
_NO_LIMITS = httpx2.Limits(max_connections=None)


class ReplyTooLarge(Exception):
    pass


class Unreachable(Exception):
    """No call over this route can succeed until the user changes a setting."""


class _Connection(httpx2.AsyncClient):
    def __init__(self, route: Route, transport: httpx2.AsyncHTTPTransport) -> None:
        super().__init__(timeout=None, transport=transport)
        self._route = route

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        _address(request, self._route)
        try:
            response = await super().send(request, stream=True, follow_redirects=False)
        except Exception as error:
            # httpx2 lets this library's errors through as they are.
            if type(error).__module__.startswith("socksio."):
                raise httpx2.ProxyError("the proxy does not speak SOCKS5") from None
            raise
        is_bulky = is_stream(response) or "embed" in request.url.path.lower().rpartition("/")[2]
        body, most = bytearray(), limits.BULKY_REPLY_BYTES if is_bulky else limits.REPLY_BYTES
        try:
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > most:
                    raise ReplyTooLarge(f"the reply is over {most // limits.MIB} MiB")
        finally:
            await response.aclose()
        headers = response.headers.copy()
        headers.pop("content-encoding", None)
        return httpx2.Response(
            response.status_code, headers=headers, content=bytes(body), request=request
        )


def _address(request: httpx2.Request, route: Route) -> None:
    """Gives the request the headers and the query that belong to its host, and no others."""
    if not (route.is_openai or "relayed" in request.extensions):
        # The SDK adds the user's OpenAI organisation and custom headers whatever the host.
        kept = {name: request.headers[name] for name in _SAFE_HEADERS if name in request.headers}
        request.headers = httpx2.Headers(kept | {"user-agent": "promptreg"})
        request.headers["content-type"] = request.headers["accept"] = "application/json"
    if "relayed" not in request.extensions:
        request.headers.pop("authorization", None)
    if route.key and route.key_header:
        request.headers[route.key_header] = route.key
    elif route.key:
        request.headers["authorization"] = f"Bearer {route.key}"
    request.headers.update(dict(route.additions.headers))
    if route.additions.query:
        request.url = request.url.copy_merge_params(route.additions.query)


class Transport:
    def __init__(self, route: Route) -> None:
        """Makes the SDK's client for one route. Raises Unreachable."""
        self._route = route
        self._connection = _Connection(route, connect(route, httpx2.AsyncHTTPTransport))
        # Retries and the deadline are ours: the SDK's time limit is for each read, not the call.
        self._sdk = openai.AsyncOpenAI(
            api_key=route.key or "none",
            base_url=route.url,
            max_retries=0,
            timeout=None,
            http_client=self._connection,
        )

    async def close(self) -> None:
        await self._sdk.close()

    async def send(
        self,
        path: str,
        body: Json | None,
        seconds_to_connect: float | None,
        relay: Relay | None = None,
    ) -> httpx2.Response:
        """Sends a POST, or a GET if there is no body, and returns a response of any status.

        Raises TryAgain, Unreachable or ReplyTooLarge.
        """
        timeout = httpx2.Timeout(None, connect=seconds_to_connect)
        options: openai.RequestOptions = {"timeout": timeout}
        try:
            if relay:
                return await self._connection.send(_relayed(relay, self._route, body, timeout))
            return await self._sdk.post(path, body=body, cast_to=httpx2.Response, options=options)
        except openai.APIStatusError as error:
            return error.response
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            cause = error.__cause__ if isinstance(error, openai.APIConnectionError) else error
            if isinstance(cause, ImportError):  # the client imports its parts as it needs them
                raise cause from None
            raise _explain(cause, self._route) from None


def _relayed(
    relay: Relay, route: Route, body: Json | None, timeout: httpx2.Timeout
) -> httpx2.Request:
    """Makes an application's request, with its own headers and none of the SDK's."""
    url, query = route.url + relay.path, relay.passed.query
    url += query and ("&" if "?" in url else "?") + query
    headers = dict((*relay.headers, *relay.passed.headers, ("content-type", "application/json")))
    encoded = [
        (name.encode(), value.encode("latin-1", "replace")) for name, value in headers.items()
    ]
    extensions = {"timeout": timeout.as_dict(), "relayed": True}
    return httpx2.Request(relay.method, url, headers=encoded, json=body, extensions=extensions)


def _explain(error: BaseException | None, route: Route) -> Exception:
    if isinstance(error, ReplyTooLarge):
        return error
    if rejection := _certificate_error(error):
        return Unreachable(
            f"the certificate of {route.host} is not trusted ({rejection}). If a private CA "
            "signed it, set SSL_CERT_FILE to a file with that CA's certificate."
        )
    if isinstance(error, httpx2.ConnectTimeout):
        return TryAgain(f"{route.host} did not take the connection in time", busy=True)
    if not isinstance(error, httpx2.ConnectError | httpx2.ProxyError):
        return TryAgain(f"{route.host} dropped the connection", busy=True)
    variable, _ = _proxy(route)
    remedy = f"Check the proxy in {variable}." if variable else "Is the server running?"
    return TryAgain(
        f"cannot connect to {route.host} ({error}). {remedy}", connected=False, busy=True
    )


def _certificate_error(error: BaseException | None) -> str:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return str(getattr(error, "verify_message", error)) if error else ""


def connect(route: Route, kind: Callable[..., T]) -> T:
    """Makes a transport of httpx2 with the user's proxy and certificates. Raises Unreachable."""
    variable, address = _proxy(route)
    verify = _trusted_certificates(route)
    try:
        return kind(verify=verify, limits=_NO_LIMITS, proxy=address)
    except (ValueError, httpx2.InvalidURL):
        raise Unreachable(
            f"the proxy in {variable} cannot be used. Write it like http://host:port or "
            f"socks5://host:port, or add {urlsplit(route.url).hostname} to NO_PROXY."
        ) from None
    except ImportError:
        if address is None:
            raise
        raise Unreachable(
            f"the proxy in {variable} needs the package socksio. Reinstall promptreg."
        ) from None


def _proxy(route: Route) -> tuple[str, str | None]:
    """Returns the variable that sets a proxy for this route, and the proxy's address."""
    url = urlsplit(route.url)
    proxies = {} if _is_this_machine(url.hostname or "") else urllib.request.getproxies()
    for scheme in (url.scheme, "all"):
        address = proxies.get(scheme)
        if address and not urllib.request.proxy_bypass(route.host):
            return f"{scheme.upper()}_PROXY", address if "://" in address else f"http://{address}"
    return "", None


def _is_this_machine(host: str) -> bool:
    """Detects a local address, which must skip a proxy, since that would take it for its own."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


def _trusted_certificates(route: Route) -> ssl.SSLContext | bool:
    """Returns the certificates to trust on a route. True stands for the system's own."""
    if urlsplit(route.url).scheme == "http":
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # never used, so nothing is loaded
    if not route.ca_file:
        return ssl.create_default_context(capath=route.ca_folder) if route.ca_folder else True
    try:
        return ssl.create_default_context(cafile=route.ca_file)
    except OSError:
        raise Unreachable(
            f"SSL_CERT_FILE names {route.ca_file}, which is not a readable file of PEM "
            "certificates. Correct or unset it."
        ) from None
