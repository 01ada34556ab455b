"""Server CPU for a warm rerun of each whole page, with its prediction answered."""

import asyncio

import psutil

from attn_course.catalog import PAGES
from benchmarks.client import Visitor, server

RERUNS = 40


async def measure(label: str, page: str, port: int, pid: int) -> None:
    visitor, process = await Visitor.arrive(port, page), psutil.Process(pid)
    await visitor.press("guess-a")
    await visitor.rerun()
    before = sum(process.cpu_times()[:2])
    for _ in range(RERUNS):
        await visitor.rerun()
    cpu = (sum(process.cpu_times()[:2]) - before) / RERUNS
    charts = sum(element.HasField("vega_lite_chart") for element in visitor.elements)
    print(f"{label:24}{charts:3} charts{1000 * cpu:7.0f} ms")
    await visitor.leave()


if __name__ == "__main__":
    with server() as (port, pid):
        for name in PAGES:
            asyncio.run(measure(name, name, port, pid))
    with server("benchmarks/baseline_page.py", "--runner.postScriptGC=true") as (port, pid):
        asyncio.run(measure("peer: the obvious way", "", port, pid))
