"""One SDK client for a route, with the SDK's unsafe defaults turned off."""

from typing import Any

import httpx2
import openai

from promptreg import limits
from promptreg.replies.access import Route

_SAFE_HEADERS = ("host", "content-length")


class ReplyTooLarge(Exception):
    pass


class _Connection(httpx2.AsyncClient):
    def __init__(self, route: Route) -> None:
        super().__init__(timeout=None, limits=httpx2.Limits(max_connections=None))
        self._route = route

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if not self._route.is_openai:
            # The SDK adds the user's OpenAI organisation and custom headers whatever the host.
            kept = {name: request.headers[name] for name in _SAFE_HEADERS}
            request.headers = httpx2.Headers(kept | {"user-agent": "promptreg"})
            request.headers["content-type"] = request.headers["accept"] = "application/json"
        request.headers.pop("authorization", None)
        request.headers.update(self._route.headers)
        if self._route.key and self._route.key_header:
            request.headers[self._route.key_header] = self._route.key
        elif self._route.key:
            request.headers["authorization"] = f"Bearer {self._route.key}"
        response = await super().send(request, stream=True, follow_redirects=False)
        body = bytearray()
        try:
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > limits.REPLY_BYTES:
                    raise ReplyTooLarge
        finally:
            await response.aclose()
        headers = response.headers.copy()
        headers.pop("content-encoding", None)
        return httpx2.Response(
            response.status_code, headers=headers, content=bytes(body), request=request
        )


def open_client(route: Route) -> openai.AsyncOpenAI:
    """Retries and the deadline are ours: the SDK's time limit is for each read, not the call."""
    return openai.AsyncOpenAI(
        api_key=route.key or "none",
        base_url=route.url,
        max_retries=0,
        timeout=None,
        http_client=_Connection(route),
    )
