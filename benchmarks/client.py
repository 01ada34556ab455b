"""A visitor without a browser: it speaks Streamlit's protocol to a local server."""

import asyncio
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from shutil import which
from socket import create_connection, socket

from playwright.sync_api import Page, sync_playwright
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.Delta_pb2 import Delta
from streamlit.proto.Element_pb2 import Element
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import ClientConnection, connect

ROOT = Path(__file__).parent.parent


@contextmanager
def server(script: str = "app.py", *options: str) -> Iterator[tuple[int, int]]:
    """Its port and its process id."""
    with socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "streamlit", "run", script, f"--server.port={port}", *options]
    command += ["--server.address=127.0.0.1", "--server.headless=true"]
    process = subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL)
    try:
        while process.poll() is None:
            with suppress(OSError), create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.1)
        yield port, process.pid
    finally:
        process.terminate()
        process.wait()


@contextmanager
def browser_page() -> Iterator[Page]:
    """For what needs a real browser: painting and uploading."""
    with sync_playwright() as playwright:
        path = which(os.environ.get("CHROMIUM", "chromium")) or which("google-chrome")
        quiet = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=path, args=quiet).new_page()


def peak_megabytes(pid: int) -> float:
    """The most resident memory that the process has ever held, on Linux."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


class Visitor:
    def __init__(self, connection: ClientConnection, page: str, query: str) -> None:
        self._connection, self._page, self._query = connection, page, query
        self._deltas: dict[tuple[int, ...], Delta] = {}  # by their place on the page

    @property
    def elements(self) -> list[Element]:
        return [delta.new_element for _, delta in sorted(self._deltas.items())]

    @classmethod
    async def arrive(cls, port: int, page: str, query: str = "lang=en") -> "Visitor":
        address = f"ws://127.0.0.1:{port}/_stcore/stream"
        connection = await connect(address, max_size=None, proxy=None, compression=None)
        visitor = cls(connection, "" if page == "start" else page, query)
        await visitor.rerun()
        return visitor

    async def rerun(self, *changes: WidgetState) -> float:
        """Seconds until the script has finished."""
        request = BackMsg()
        request.rerun_script.page_name = self._page
        request.rerun_script.query_string = self._query
        request.rerun_script.widget_states.widgets.extend(changes)
        # As a browser does, name the fragment that holds the widget, and keep the rest.
        fragment = request.rerun_script.fragment_id = self._holder(changes[0].id) if changes else ""
        self._deltas = {
            place: delta
            for place, delta in self._deltas.items()
            if fragment and delta.fragment_id != fragment
        }
        start = time.perf_counter()
        await self._connection.send(request.SerializeToString())
        while True:
            reply = ForwardMsg.FromString(await self._connection.recv(decode=False))
            if reply.HasField("page_info_changed"):
                self._query = reply.page_info_changed.query_string
            elif reply.delta.HasField("new_element"):
                self._deltas[tuple(reply.metadata.delta_path)] = reply.delta
                if reply.delta.new_element.HasField("exception"):
                    raise RuntimeError(reply.delta.new_element.exception.message)
            elif reply.HasField("script_finished"):
                return time.perf_counter() - start

    def _holder(self, widget: str) -> str:
        for delta in self._deltas.values():
            if getattr(delta.new_element.ListFields()[0][1], "id", None) == widget:
                return delta.fragment_id
        return ""

    async def press(self, key: str) -> None:
        for element in self.elements:
            if element.button.id.endswith(key):
                await self.rerun(WidgetState(id=element.button.id, trigger_value=True))

    async def download(self, key: str) -> None:
        """Press a model's download button if there is one, and wait for the result."""
        await self.press(key)
        while any(element.HasField("progress") for element in self.elements):
            await asyncio.sleep(1)
            await self.rerun()

    async def leave(self) -> None:
        await self._connection.close()
