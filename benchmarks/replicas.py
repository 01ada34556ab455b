"""The load benchmark's learners, through nginx to several replicas.

python -m benchmarks.replicas [REPLICAS] [LEARNERS] [SECONDS]
"""

import asyncio
import sys
import time
from contextlib import ExitStack

import numpy as np

from benchmarks.client import Visitor, peak_megabytes, server
from benchmarks.load import FOUNDATIONS, learn
from benchmarks.nginx import nginx


async def warm_up(port: int) -> None:
    """Visit every page of one replica, which builds its charts' templates."""
    for name in FOUNDATIONS:
        visitor = await Visitor.arrive(port, name)
        await visitor.press("guess-a")
        await visitor.leave()


async def crowd(port: int, learners: int, seconds: int) -> list[float]:
    """Return how many seconds each of the learners' moves took."""
    end, waits = time.monotonic() + seconds, list[float]()
    await asyncio.gather(*(learn(port, number, end, waits) for number in range(learners)))
    return waits


def main(replicas: int = 2, learners: int = 200, seconds: int = 60) -> None:
    """Start the servers, run the crowd, and print its waits and each replica's memory."""
    with ExitStack() as stack:
        ports, pids = zip(*(stack.enter_context(server()) for _ in range(replicas)), strict=True)
        for port in ports:
            asyncio.run(warm_up(port))
        waits = asyncio.run(crowd(stack.enter_context(nginx(ports)), learners, seconds))
        peaks = ", ".join(f"{peak_megabytes(pid):.0f}" for pid in pids)
    median, p95 = 1000 * np.percentile(waits, [50, 95])
    print(f"{replicas} replicas, {learners} learners, {len(waits)} moves")
    print(f"median {median:.0f} ms, p95 {p95:.0f} ms; peaks {peaks} MB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
