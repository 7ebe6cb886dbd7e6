"""The chat completions protocol: many requests at once, each with a time limit. No Django."""

import asyncio
import re
import threading
import time
from collections.abc import Coroutine
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Self, TypeVar

import httpx
from pydantic import BaseModel, Field, ValidationError

MAX_RESPONSE_BYTES = 2_000_000
CONNECT_SECONDS = 15
PATIENCE = 4  # times the slowest reply so far
SHORTEST_SECRET = 8  # local servers take any key, such as "none", which a reply may well hold
T = TypeVar("T")


class _Message(BaseModel):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    total_tokens: int | None = Field(default=None, ge=0, lt=2**31)


class _Completion(BaseModel):
    model: str | None = None
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


@dataclass
class Reply:
    """With a `fault` there was no completion. Its texts can be stored, and hold no key."""

    seconds: float = 0
    status: int | None = None
    response: str = ""
    fault: str = ""
    is_unreachable: bool = False
    retry_after: float | None = None
    content: str = ""
    is_refusal: bool = False
    is_cut: bool = False
    model: str = ""
    tokens: int | None = None


class Client:
    """Its requests run in a thread of their own, where one that hangs can be cancelled."""

    def __init__(self, url: str, key: str) -> None:
        self._url, self._key = f"{url}/chat/completions", key
        self._headers = {"Content-Type": "application/json"}
        if key:
            self._headers["Authorization"] = f"Bearer {key}"
        self._tls = httpx.create_ssl_context()
        # One for each connection: a shared pool looks through all of its own for every request.
        self._idle: list[httpx.AsyncClient] = []
        self._slowest = 0.0
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._start(self._close()).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def send(self, body: bytes, *, seconds: float) -> Future[Reply]:
        """The limit is for the whole reply, however its bytes trickle in."""
        return self._start(self._send(body, seconds))

    def _start(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    async def _close(self) -> None:
        flying = asyncio.all_tasks() - {asyncio.current_task()}
        for task in flying:
            task.cancel()
        await asyncio.gather(*flying, return_exceptions=True)
        for http in self._idle:
            await http.aclose()
        await self._loop.shutdown_asyncgens()

    async def _send(self, body: bytes, seconds: float) -> Reply:
        reply, start = Reply(), time.monotonic()
        http = self._idle.pop() if self._idle else self._connection()
        posting = asyncio.create_task(self._post(http, body, reply))
        try:
            while not posting.done():
                # A server that takes requests in turn is slow to the last, but has not hung.
                limit = max(seconds, PATIENCE * self._slowest)
                if (left := start + limit - time.monotonic()) <= 0:
                    reply.fault = f"No reply came within {limit:.0f} seconds."
                    posting.cancel()
                await asyncio.wait([posting], timeout=left if left > 0 else None)
            if not posting.cancelled():
                posting.result()
        except httpx.HTTPError as error:
            reply.is_unreachable = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            reply.fault = self._safe(f"The connection failed: {str(error) or repr(error)}")
        finally:
            self._idle.append(http)
        reply.seconds = round(time.monotonic() - start, 3)
        if not reply.fault:
            self._slowest = max(self._slowest, reply.seconds)
        return reply

    def _connection(self) -> httpx.AsyncClient:
        """It follows no redirect, so the key and the cases go to the one address."""
        timeout = httpx.Timeout(None, connect=CONNECT_SECONDS)
        return httpx.AsyncClient(headers=self._headers, timeout=timeout, verify=self._tls)

    async def _post(self, http: httpx.AsyncClient, body: bytes, reply: Reply) -> None:
        received = bytearray()
        async with http.stream("POST", self._url, content=body) as response:
            reply.status = response.status_code
            reply.retry_after = _seconds_until(response.headers.get("Retry-After", ""))
            async for piece in response.aiter_bytes():
                received += piece
                if len(received) > MAX_RESPONSE_BYTES:
                    reply.fault = f"The reply is longer than {MAX_RESPONSE_BYTES:,} bytes."
                    return
        reply.response = self._safe(received.decode(errors="replace"))
        if reply.status != httpx.codes.OK:
            said = " ".join(reply.response.split())[:300]
            reply.fault = f"The server replied with status {reply.status}: {said}".rstrip(": ")
        else:
            self._read(reply)

    def _read(self, reply: Reply) -> None:
        try:
            completion = _Completion.model_validate_json(reply.response)
        except ValidationError:
            reply.fault = "The reply is not a chat completion."
            return
        message, ending = completion.choices[0].message, completion.choices[0].finish_reason
        content = message.content or message.refusal or ""
        if isinstance(content, list):
            content = "".join(str(part.get("text", "")) for part in content)
        reply.content, reply.model = self._safe(content), self._safe(completion.model or "")[:200]
        reply.is_refusal = bool(message.refusal) or ending == "content_filter"
        reply.is_cut = ending == "length"
        reply.tokens = completion.usage.total_tokens if completion.usage else None

    def _safe(self, text: str) -> str:
        """A server may quote a wrong key, and PostgreSQL cannot store a NUL."""
        if len(self._key) >= SHORTEST_SECRET:
            text = text.replace(self._key, "[key]")
        return text.replace("\x00", "\ufffd")


def _seconds_until(retry_after: str) -> float | None:
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", retry_after.strip()):
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(retry_after).timestamp() - time.time(), 0)
    return None
