"""Telling someone who waits how far a long piece of work has come."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
OnProgress = Callable[[float], object]


def ignore_progress(share: float) -> None:
    """For work that nobody is waiting on."""


def with_progress(items: Iterable[T], count: int, on_progress: OnProgress) -> Iterator[T]:
    """The items, with the share that is done reported about once in each hundredth."""
    for done, item in enumerate(items):
        if done and not done % max(count // 100, 1):
            on_progress(min(done / max(count, 1), 1))
        yield item
