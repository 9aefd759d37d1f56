"""Headless Chromium, driven through its DevTools pipe."""

import json
import os
import select
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

PROGRAM = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
FLAGS = "--headless --remote-debugging-pipe --disable-gpu --disable-background-networking --disable-component-update"


class Browser:
    def __init__(self) -> None:
        if PROGRAM is None:
            raise RuntimeError("This needs Chromium. Install the package chromium.")
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        # Chromium takes commands on descriptor 3 and answers on 4. Its sandbox fails as root and in containers.
        command = [PROGRAM, *FLAGS.split(), "--no-sandbox", f"--user-data-dir={self.profile.name}", "about:blank"]
        shell = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
        self.process = subprocess.Popen(shell + command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.unread = b""
        self.sent = 0
        self.session: dict[str, str] = {}
        self.events: list[dict[str, Any]] = []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self) -> None:
        try:
            self.process.communicate(timeout=120)  # It ends with its pipe.
        finally:
            self.process.kill()
            self.profile.cleanup()

    def receive(self) -> dict[str, Any]:
        assert self.process.stdout
        while b"\0" not in self.unread:
            is_ready = select.select([self.process.stdout], [], [], 120)[0]
            piece = os.read(self.process.stdout.fileno(), 1 << 20) if is_ready else b""
            if not piece:
                raise RuntimeError("Chromium does not answer")
            self.unread += piece
        text, self.unread = self.unread.split(b"\0", 1)
        message: dict[str, Any] = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method: str, **parameters: Any) -> Any:
        assert self.process.stdin
        self.sent += 1
        request = {"id": self.sent, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while (answer := self.receive()).get("id") != self.sent:
            pass
        if "error" in answer or "exceptionDetails" in answer["result"]:
            raise RuntimeError(f"{request}: {answer}")
        return answer["result"]

    def evaluate(self, script: str) -> Any:
        return self.call("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)["result"].get(
            "value"
        )

    def settle(self) -> None:
        self.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

    def open(self, page: Path, width: int = 1280, theme: str = "light") -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=1000, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": theme}])
        self.events.clear()
        self.call("Page.navigate", url=page.as_uri())
        while not any(event["method"] == "Page.loadEventFired" for event in self.events):
            self.receive()
        self.settle()

    def each(self, selector: str, expression: str) -> Any:
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map((one) => {expression})")

    def texts(self, selector: str) -> list[str]:
        return list(self.each(selector, "(one.innerText ?? one.textContent).replace(/\\s+/g, ' ').trim()"))

    def place(self, selector: str, across: float = 0.5) -> dict[str, float]:
        """Scrolls to the first match, and returns a point in it."""
        self.evaluate(f"document.querySelector({json.dumps(selector)}).scrollIntoView({{block: 'nearest'}})")
        box = self.each(selector, "one.getBoundingClientRect().toJSON()")[0]
        return {"x": box["x"] + across * box["width"], "y": box["y"] + box["height"] / 2}

    def mouse(self, selector: str, across: float = 0.5, click: bool = False) -> None:
        place = self.place(selector, across)
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **place)
        for kind in ("mousePressed", "mouseReleased") if click else ():
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)
        self.settle()

    def problems(self) -> list[dict[str, Any]]:
        """Console output, exceptions, dialogs, and requests for anything but the page."""
        kinds = (
            "Runtime.exceptionThrown",
            "Runtime.consoleAPICalled",
            "Log.entryAdded",
            "Page.javascriptDialogOpening",
        )
        requests = [event for event in self.events if event["method"] == "Network.requestWillBeSent"]
        fetches = [event for event in requests[1:] if not event["params"]["request"]["url"].startswith("data:")]
        return [event for event in self.events if event["method"] in kinds] + fetches
