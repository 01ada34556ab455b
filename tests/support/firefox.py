"""A stock Firefox, which Playwright cannot drive, through the WebDriver BiDi protocol."""

import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from itertools import count

from tests.support.browser import free_port, try_websocket

NAMES = (os.environ.get("FIREFOX", "firefox-esr"), "firefox")
FIREFOX = next(filter(None, map(shutil.which, NAMES)), None)
# Remote control turns off updates and telemetry too. With no name look-ups, the rest cannot leave.
QUIET = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "app.update.disabledForTesting": True,
    "app.normandy.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
}
TAB = "\ue004"


class Tab:
    """One tab. Elements are named by JavaScript expressions, in which `$` is querySelector."""

    def __init__(self, connection):
        self._connection, self._numbers, self.errors = connection, count(), []
        self._call("session.new", capabilities={})
        self._call("session.subscribe", events=["log.entryAdded"])
        self._context = self._call("browsingContext.create", type="tab")["context"]
        self._browse("setViewport", viewport={"width": 1280, "height": 900})

    def goto(self, url):
        self._browse("navigate", url=url, wait="complete")

    def reload(self):
        self._browse("reload", wait="complete")

    def evaluate(self, expression):
        """Return an expression's value: True for an element, and None if it fails."""
        code = f"""{{
            const $ = (selector) => document.querySelector(selector), value = ({expression});
            JSON.stringify(value instanceof Node || (value ?? null));
        }}"""
        target = {"context": self._context}
        reply = self._call("script.evaluate", expression=code, target=target, awaitPromise=False)
        return json.loads(reply["result"]["value"]) if reply["type"] == "success" else None

    def wait_for(self, expression):
        deadline = time.monotonic() + 60
        while not (value := self.evaluate(expression)):
            assert time.monotonic() < deadline, (expression, self.evaluate("location.href"))
            time.sleep(0.05)
        return value

    def click(self, element):
        x, y = self.wait_for(
            f"""((e) => {{
                e.scrollIntoView({{ block: "center", behavior: "instant" }});
                const box = e.getBoundingClientRect();
                return [box.x + box.width / 2, box.y + box.height / 2];
            }})({element})"""
        )
        move = {"type": "pointerMove", "x": round(x), "y": round(y)}
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._act("pointer", [move, *presses])

    def type(self, keys):
        self._act("key", [{"type": t, "value": key} for key in keys for t in ("keyDown", "keyUp")])

    def _act(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self._call("input.performActions", context=self._context, actions=[source])

    def _browse(self, command, **params):
        self._call(f"browsingContext.{command}", context=self._context, **params)

    def _call(self, method, **params):
        number = next(self._numbers)
        self._connection.send(json.dumps({"id": number, "method": method, "params": params}))
        while (reply := json.loads(self._connection.recv(120))).get("id") != number:
            entry = reply.get("params", {})
            if entry.get("type") == "javascript" and entry["level"] == "error":
                self.errors.append(entry["text"])
        assert reply["type"] == "success", reply
        return reply["result"]


@contextmanager
def firefox(folder):
    """Run a headless Firefox until the block ends. Its profile and downloads go in `folder`."""
    (profile := folder / "profile").mkdir()
    settings = QUIET | {
        "browser.download.folderList": 2,
        "browser.download.dir": str(folder),
        "browser.download.alwaysOpenPanel": False,
    }
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(v)});" for name, v in settings.items()]
    (profile / "user.js").write_text("\n".join(lines), "utf-8")
    port = free_port()
    options = ["--headless", "--no-remote", "--profile", profile, f"--remote-debugging-port={port}"]
    process = subprocess.Popen([FIREFOX, *options], env=os.environ | {"HOME": str(folder)})
    try:
        connection = None
        while connection is None:
            assert process.poll() is None, "Firefox ended at once"
            time.sleep(0.1)
            connection = try_websocket(f"ws://127.0.0.1:{port}/session")
        with connection:
            yield Tab(connection)
    finally:
        process.terminate()
        process.wait(60)
