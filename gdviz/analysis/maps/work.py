"""Long work as a generator, which reports its progress and can be dropped at any moment."""

import threading
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
Work = Generator[float, None, T]
"""Yields the share done every few milliseconds, and returns its result."""

_TURN_SECONDS = 0.05


def part(work: Work[T], index: float, count: float) -> Work[T]:
    """`work` as one of `count` equal parts of a larger job."""
    while True:
        try:
            share = next(work)
        except StopIteration as end:
            result: T = end.value
            return result
        yield (index + share) / count


def watched(work: Work[T]) -> Iterator[tuple[float, T | None]]:
    """The share done with None, and at last 1 with the result."""
    try:
        while True:
            yield next(work), None
    except StopIteration as end:
        yield 1.0, end.value


def finished(work: Work[T], progress: Callable[[float], None] = lambda share: None) -> T:
    for share, result in watched(work):
        if result is not None:
            return result
        progress(share)
    raise ValueError("The work has no result.")


def side_by_side(works: Iterator[Work[None]], count: int, threads: int) -> Work[None]:
    """All `count` works. No thread outlives a turn, so dropping the generator leaves none behind."""
    if threads == 1:
        for index, work in enumerate(works):
            yield from part(work, index, count)
        return
    taking = threading.Lock()

    def lane() -> Iterator[float]:
        """How many works this thread has done."""
        done = 0
        while True:
            with taking:
                work = next(works, None)
            if work is None:
                return
            yield from part(work, done, 1)
            yield (done := done + 1)

    lanes, shares = {index: lane() for index in range(threads)}, [0.0] * threads

    def turn(index: int, deadline: float) -> None:
        for share in lanes[index]:
            shares[index] = share
            if time.perf_counter() > deadline:
                return
        del lanes[index]

    while lanes:
        with ThreadPoolExecutor(threads) as pool:
            deadline = time.perf_counter() + _TURN_SECONDS
            turns = [pool.submit(turn, index, deadline) for index in list(lanes)]
        for each in turns:
            each.result()
        yield sum(shares) / count
