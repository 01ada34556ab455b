"""Learners on the Foundations pages, each moving a control every 2 to 4 seconds.

python -m benchmarks.load [LEARNERS] [SECONDS] [--training] [--models]
"""

import asyncio
import random
import sys
import time

import numpy as np
import psutil
from streamlit.proto.WidgetStates_pb2 import WidgetState

from attn_course.catalog import PAGES
from benchmarks.client import Visitor, peak_megabytes, server

FOUNDATIONS = [page.name for page in PAGES.values() if page.section == "foundations"]


def move(visitor: Visitor, rng: random.Random) -> WidgetState:
    """A slider if the page has one, or else a menu, a text box or a switch."""
    found = {kind: [getattr(e, kind) for e in visitor.elements if e.HasField(kind)]
             for kind in ("slider", "text_input", "selectbox", "checkbox")}  # fmt: skip
    if sliders := [slider for slider in found["slider"] if not slider.options]:
        slider = rng.choice(sliders)
        state = WidgetState(id=slider.id)
        steps = rng.randint(0, round((slider.max - slider.min) / slider.step))
        state.double_array_value.data.append(slider.min + steps * slider.step)
        return state
    if found["text_input"]:
        return WidgetState(
            id=found["text_input"][0].id, string_value=f"I have {rng.random():.0%} cats"
        )
    if found["selectbox"]:
        menu = found["selectbox"][-1]
        return WidgetState(id=menu.id, string_value=rng.choice(menu.options))
    return WidgetState(id=found["checkbox"][0].id, bool_value=rng.random() < 0.5)


async def learn(port: int, number: int, end: float, waits: list[float]) -> None:
    rng = random.Random(number)
    await asyncio.sleep(rng.uniform(0, 6))
    visitor = await Visitor.arrive(port, FOUNDATIONS[number % len(FOUNDATIONS)])
    await visitor.press("guess-a")
    while time.monotonic() < end:
        await asyncio.sleep(rng.uniform(2, 4))
        waits.append(await visitor.rerun(move(visitor, rng)))
    await visitor.leave()


async def train(port: int, end: float) -> None:
    """One visitor who keeps starting new races."""
    for race in ("scale", "layers", "mask"):
        if time.monotonic() < end:
            await (await Visitor.arrive(port, "training", f"race={race}")).press("start-race")


async def run_models(port: int, end: float) -> None:
    """One visitor who keeps bringing new proteins of 200 residues."""
    rng = random.Random(0)
    while time.monotonic() < end:
        chain = "".join(rng.choices("ADEFHIKLMPQRSVWY", k=200))
        visitor = await Visitor.arrive(port, "proteins", f"protein=own&text={chain}")
        await visitor.download("download-own")
        await visitor.leave()
        await asyncio.sleep(rng.uniform(2, 4))


async def main(port: int, pid: int, learners: int, seconds: int) -> None:
    for name in FOUNDATIONS:  # templates are built on the first visit
        await (visitor := await Visitor.arrive(port, name)).press("guess-a")
        await visitor.leave()
    server_cpu = -sum(psutil.Process(pid).cpu_times()[:2])
    end, waits, memory = time.monotonic() + seconds, list[float](), []
    jobs = [learn(port, number, end, waits) for number in range(learners)]
    extras = {"--training": train, "--models": run_models}
    crowd = asyncio.gather(
        *jobs, *(job(port, end) for flag, job in extras.items() if flag in sys.argv)
    )
    for _ in range(10):
        await asyncio.sleep(seconds / 10)
        memory.append(round(psutil.Process(pid).memory_info().rss / 1e6))
    await crowd
    server_cpu += sum(psutil.Process(pid).cpu_times()[:2])
    median, p95 = 1000 * np.percentile(waits, [50, 95])
    print(f"{learners} learners, {len(waits)} moves: median {median:.0f} ms, p95 {p95:.0f} ms")
    print(f"server CPU {1000 * server_cpu / len(waits):.1f} ms a move, arrivals included")
    print(f"peak {peak_megabytes(pid):.0f} MB; over time {memory}")


if __name__ == "__main__":
    given = [int(word) for word in sys.argv[1:] if word.isdigit()]
    with server() as (port, pid):
        asyncio.run(main(port, pid, *given, *[30, 60][len(given) :]))
