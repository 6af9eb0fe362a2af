"""Opens a page in headless Chromium, uses its charts and tables, and prints what it saw as JSON.

Usage: drive_page.py PAGE [--width PIXELS] [--dark] [--picture FILE [--height PIXELS]]
"""

import argparse
import base64
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

CHARTS = "[...document.querySelectorAll('.chart')]"
CTRL = 2


class Browser:
    """Speaks the DevTools protocol over a pair of pipes, so no port is opened."""

    def __init__(self, profile: str) -> None:
        self.process = subprocess.Popen(
            [
                "sh",
                "-c",
                'exec "$@" 3<&0 4>&1 >/dev/null 2>&1',
                "sh",
                "chromium",
                "--headless",
                "--no-sandbox",
                "--disable-gpu",
                "--disable-background-networking",
                "--disable-component-update",
                "--no-first-run",
                "--hide-scrollbars",
                "--host-resolver-rules=MAP * ~NOTFOUND",
                "--remote-debugging-pipe",
                f"--user-data-dir={profile}",
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self.unread = b""
        self.calls = 0
        self.events: list[Any] = []
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ["Page", "Runtime", "Log", "Network"]:
            self.call(f"{domain}.enable")

    def receive(self) -> Any:
        while b"\0" not in self.unread:
            chunk = os.read(self.process.stdout.fileno(), 1 << 20)
            assert chunk, "the browser ended"
            self.unread += chunk
        message, _, self.unread = self.unread.partition(b"\0")
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method: str, **params: Any) -> Any:
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.calls:
            pass
        return reply["result"]

    def run(self, script: str) -> Any:
        """Evaluates an expression once the page has drawn what it was last asked to."""
        frames = "new Promise(r => requestAnimationFrame(() => requestAnimationFrame(r)))"
        reply = self.call(
            "Runtime.evaluate",
            expression=f"{frames}.then(() => {script})",
            awaitPromise=True,
            returnByValue=True,
        )
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def mouse(self, kind: str, point: list[float], **more: Any) -> None:
        self.call("Input.dispatchMouseEvent", type=kind, x=point[0], y=point[1], **more)

    def click(self, point: list[float]) -> None:
        for kind in ["mouseMoved", "mousePressed", "mouseReleased"]:
            self.mouse(kind, point, button="left", clickCount=1)

    def point(self, element: str, across: float, down: float) -> list[float]:
        """Scrolls to an element, and returns the place at those shares of its size."""
        self.run(f"{element}.scrollIntoView({{block: 'center'}})")
        box = self.run(f"{element}.getBoundingClientRect().toJSON()")
        return [box["x"] + across * box["width"], box["y"] + down * box["height"]]

    def seen(self, *methods: str) -> list[Any]:
        return [event["params"] for event in self.events if event.get("method") in methods]


def use_chart(browser: Browser, chart: str) -> dict[str, Any]:
    kind = browser.run(f"{chart}.dataset.kind")
    canvas = f"{chart}.querySelector('canvas')"
    pixels = f"{canvas}.getContext('2d').getImageData(0, 0, {canvas}.width, {canvas}.height)"
    result = {
        "kind": kind,
        "colours": browser.run(f"new Set(new Uint32Array({pixels}.data.buffer)).size"),
    }
    for across, down in [(0.5, 0.45), (0.4, 0.55), (0.6, 0.35), (0.35, 0.2)]:
        point = browser.point(chart, across, down)
        browser.mouse("mouseMoved", point)
        result["tip"] = browser.run(f"{chart}.querySelector('.tip')?.textContent ?? ''")
        if result["tip"]:
            break
    option = f"echarts.getInstanceByDom({chart}).getOption()"
    if kind == "timeline":
        browser.mouse("mouseWheel", point, deltaX=0, deltaY=-600, modifiers=CTRL)
        result["zoomed"] = browser.run(f"(z => z.end - z.start < 99)({option}.dataZoom[0])")
    if kind == "flame":
        before = browser.run(f"{option}.series[0].data.length")
        browser.click(point)
        result["zoomed"] = browser.run(f"{option}.series[0].data.length") != before
    return result


def sort_table(browser: Browser, title: str) -> list[list[str]]:
    """Clicks a table's third heading twice, and returns that column after each click."""
    titled = f"s => s.firstElementChild.textContent.startsWith('{title}')"
    table = f"[...document.querySelectorAll('section')].find({titled})"
    columns = []
    for _ in range(2):
        browser.click(browser.point(f"{table}.querySelector('th:nth-child(3) button')", 0.5, 0.5))
        columns.append(
            browser.run(f"[...{table}.querySelectorAll('td:nth-child(3)')].map(c => c.textContent)")
        )
    return columns


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("page", type=Path)
    parser.add_argument("--width", type=int, default=1200)
    parser.add_argument("--height", type=int)
    parser.add_argument("--dark", action="store_true")
    parser.add_argument("--picture", type=Path)
    parser.add_argument("--sort", help="the title of a table to sort")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        browser = Browser(profile)
        try:
            size = {"width": args.width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
            browser.call("Emulation.setDeviceMetricsOverride", **size)
            scheme = {"name": "prefers-color-scheme", "value": "dark" if args.dark else "light"}
            browser.call("Emulation.setEmulatedMedia", features=[scheme])
            address = args.page.resolve().as_uri()
            browser.events.clear()
            browser.call("Page.navigate", url=address)
            while not browser.seen("Page.loadEventFired"):
                browser.receive()
            seen = {"opened_ms": browser.run("performance.now()")}
            if args.picture:
                height = args.height or browser.run("document.documentElement.scrollHeight")
                clip = {"x": 0, "y": 0, "width": args.width, "height": height, "scale": 1}
                shot = browser.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)
                args.picture.write_bytes(base64.b64decode(shot["data"]))
            else:
                count = browser.run(f"{CHARTS}.length")
                seen["charts"] = [use_chart(browser, f"{CHARTS}[{i}]") for i in range(count)]
                seen["sorted"] = sort_table(browser, args.sort) if args.sort else []
                seen["text"] = browser.run("document.querySelector('main').innerText")
            seen["foreign"] = browser.run(
                "document.querySelectorAll('img, main a, main script:not([type])').length"
            )
            seen["overflows"] = browser.run("document.documentElement.scrollWidth > innerWidth")
            seen["background"] = browser.run("getComputedStyle(document.body).backgroundColor")
            seen["errors"] = browser.seen(
                "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"
            )
            requests = [
                sent["request"]["url"] for sent in browser.seen("Network.requestWillBeSent")
            ]
            seen["requests"] = [
                url for url in requests if url != address and not url.startswith("data:")
            ]
            print(json.dumps(seen))
        finally:
            browser.process.terminate()
            browser.process.wait()


if __name__ == "__main__":
    main()
