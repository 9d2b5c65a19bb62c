"""Real browsers for the tests of pages, and for the explorer's benchmark and screenshots.

Playwright drives Chromium and Firefox. It cannot drive a system's WebKit, so that is spoken to in the W3C's WebDriver
protocol. A `Tab` offers the same actions in all three. Each action waits for a state, and never for a time.
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import time
import urllib.error
import urllib.request
from abc import ABC, abstractmethod
from contextlib import contextmanager, suppress
from pathlib import Path

_NAMES = ("chromium", "chromium-browser", "google-chrome", "microsoft-edge")
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-gpu"]
_KEYS = {
    "Tab": "\ue004", "Enter": "\ue006", "Shift": "\ue008", "Escape": "\ue00c", "End": "\ue010",
    "ArrowLeft": "\ue012", "ArrowUp": "\ue013", "ArrowRight": "\ue014", "ArrowDown": "\ue015",
}  # as WebDriver spells them  # fmt: skip
PHONE, PROJECTOR = (390, 844), (1280, 720)
PATIENCE = 180  # seconds; only a page that hangs should fail, however busy the machine is


def executable():
    """CONSIST_BROWSER names one. Then it must work, and no test is skipped."""
    named = os.environ.get("CONSIST_BROWSER")
    return shutil.which(named) or named if named else next(filter(None, map(shutil.which, _NAMES)), None)


def kind():
    name = Path(executable()).name.lower()
    return next((kind for kind in ("firefox", "webkit") if kind in name), "chromium")


@contextmanager
def launched():
    """Yield the browser, as Playwright's own object unless it is WebKit."""
    if kind() == "webkit":
        with WebDriver.started() as driver:
            yield driver
        return
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        if kind() == "firefox":
            yield playwright.firefox.launch(executable_path=executable(), channel="moz-firefox")
        else:
            yield playwright.chromium.launch(executable_path=executable(), args=_QUIET)


def new_tab(browser):
    return WebDriverTab(browser) if kind() == "webkit" else PlaywrightTab(browser)


def _wait(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)


class Tab(ABC):
    """What a reader of the explorer can do and see. Clicks and keys are the browser's own, at real places."""

    @abstractmethod
    def load(self, url): ...

    @abstractmethod
    def run(self, function, value=None):
        """Call a JavaScript function with one value, and return its result or that of its promise."""

    @abstractmethod
    def mouse(self, x, y, click=False): ...

    @abstractmethod
    def key(self, name):
        """Press a key such as Enter or Shift+ArrowUp."""

    @abstractmethod
    def resize(self, width, height): ...

    @abstractmethod
    def reload(self): ...

    @abstractmethod
    def complaints(self):
        """Return the errors, and the requests to other places, that were seen since this was last called."""

    def open(self, path, address=""):
        file = Path(path).resolve().as_uri()
        if self.run("() => location.href").startswith(file):
            self.load("about:blank")  # or a change of the address alone would not load the page again
        self.load(file + (address and f"#{address}"))
        self.settle()

    def until(self, condition):
        _wait(lambda: self.run(f"() => Boolean({condition})"), condition)

    def settle(self):
        """Wait until the figures show what the controls say. A frame that changes the layout is followed by another."""
        self.run("""async () => {
          for (let calm = 0; calm < 2; ) {
            await new Promise(requestAnimationFrame);
            calm = document.querySelector("#page").getAttribute("aria-busy") === "false" ? calm + 1 : 0;
          }
        }""")

    def all(self, selector, expression):
        """Return the value of an expression in `it` for each element that the selector finds."""
        return self.run(f"(selector) => [...document.querySelectorAll(selector)].map((it) => {expression})", selector)

    def one(self, selector, expression):
        (value,) = self.all(selector, expression)
        return value

    def text(self, selector):
        return self.one(selector, "it.textContent").replace("\xa0", " ")

    def value(self, selector):
        return self.one(selector, "it.value")

    def box(self, selector):
        return self.one(selector, "it.getBoundingClientRect().toJSON()")

    def address(self):
        return self.run("() => location.hash.slice(1)")

    def point(self, selector, across=0.5, down=0.5, click=False):
        """Move the mouse to a place in an element, given as fractions of it. Nothing may cover that place."""
        x, y, free = self.run(
            """([selector, across, down]) => {
              const it = document.querySelector(selector);
              it.scrollIntoView({block: "nearest", inline: "nearest"});
              const {left, top, width, height} = it.getBoundingClientRect();
              const [x, y] = [Math.round(left + across * width), Math.round(top + down * height)];
              return [x, y, it.contains(document.elementFromPoint(x, y))];
            }""",
            [selector, across, down],
        )
        assert free, f"{selector} is covered or out of reach"
        self.mouse(x, y, click)

    def click(self, selector, *place):
        self.point(selector, *place, click=True)
        self.mouse(1, 1)  # off any picture that may come under it
        self.settle()

    def press(self, selector, key):
        self.one(selector, "it.focus()")
        self.key(key)
        self.settle()

    def type(self, selector, text, enter=True):
        """Replace the text of a field, as pasting or an input method does."""
        self.run(
            """([selector, text]) => {
              const it = document.querySelector(selector);
              it.focus();
              it.select();
              document.execCommand(text ? "insertText" : "delete", false, text);
            }""",
            [selector, text],
        )
        if enter:
            self.press(selector, "Enter")

    def choose(self, selector, value):
        self.one(selector, f"(it.value = {json.dumps(value)}, it.dispatchEvent(new Event('change')))")
        self.settle()

    def _navigate(self, statement):
        self.run(f"() => new Promise((done) => {{ onhashchange = () => done(); {statement}; }})")
        self.settle()

    def go(self, address):
        """Edit the address of the open page, which must change."""
        self._navigate(f"location.hash = {json.dumps(address)}")

    def back(self):
        self._navigate("history.back()")

    def forward(self):
        self._navigate("history.forward()")

    def play(self):
        self.click("#play")
        self.until("!document.querySelector('#play.playing')")
        self.settle()


class PlaywrightTab(Tab):
    def __init__(self, browser):
        self.context = browser.new_context()
        self.context.set_default_timeout(1000 * PATIENCE)
        self.page, self.seen = self.context.new_page(), []
        local, complain = ("file:", "blob:", "data:", "about:"), self.seen.append
        self.context.on("request", lambda sent: sent.url.startswith(local) or complain(sent.url))
        self.context.on("console", lambda message: message.type == "error" and complain(message.text))
        self.context.on("weberror", lambda error: complain(error.error.stack))

    def load(self, url):
        self.page.goto(url)

    def reload(self):
        self.page.reload()
        self.settle()

    def run(self, function, value=None):
        hang = f"new Promise((_, fail) => setTimeout(fail, {1000 * PATIENCE}, new Error('the page hangs')))"
        return self.page.evaluate(f"(value) => Promise.race([({function})(value), {hang}])", value)

    def mouse(self, x, y, click=False):
        (self.page.mouse.click if click else self.page.mouse.move)(x, y)

    def key(self, name):
        self.page.keyboard.press(name)

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})

    def complaints(self):
        return [self.seen.pop() for _ in list(self.seen)]


class WebDriver:
    """A session of WebKitGTK's WebKitWebDriver, which listens on a free port of this machine. It needs a display."""

    def __init__(self, url):
        self.url, self.opener = url, urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def send(self, command, method=None, **body):
        request = urllib.request.Request(self.url + command, json.dumps(body).encode() if body else None, method=method)
        try:
            with self.opener.open(request, timeout=2 * PATIENCE) as response:
                return json.load(response)["value"]
        except urllib.error.HTTPError as error:
            raise AssertionError(f"{command}: {error.read().decode()}") from None

    def listens(self):
        with suppress(OSError):
            return self.send("/status")

    @classmethod
    @contextmanager
    def started(cls):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        process = subprocess.Popen([executable(), "--host=127.0.0.1", f"--port={port}"], start_new_session=True)
        try:
            driver = cls(f"http://127.0.0.1:{port}")
            _wait(driver.listens, "WebKitWebDriver")
            wanted = {"alwaysMatch": {"timeouts": {"script": 1000 * PATIENCE}}}
            driver.url += "/session/" + driver.send("/session", capabilities=wanted)["sessionId"]
            yield driver
            driver.send("", "DELETE")
        finally:
            os.killpg(process.pid, signal.SIGTERM)
            process.wait()


class WebDriverTab(Tab):
    """The session's one window. WebDriver tells of no requests, and of errors only once a page has loaded."""

    def __init__(self, driver):
        self.send, self.seen = driver.send, []

    def _navigating(self, command, **body):
        self.seen = self.complaints()
        self.send(command, **body)
        self.run("() => { window.errors = []; addEventListener('error', ({message}) => errors.push(message)); }")

    def load(self, url):
        self._navigating("/url", url=url)

    def reload(self):
        self._navigating("/refresh", unused=True)
        self.settle()

    def run(self, function, value=None):
        """WebDriver speaks JSON, which has no ∞ or NaN, so those travel as {"$float": text}."""
        tagged = "(_, it) => (typeof it === 'number' && !isFinite(it) ? {$float: String(it)} : it)"
        script = f"return Promise.resolve(({function})(arguments[0])).then((it) => JSON.stringify([it], {tagged}));"
        text = self.send("/execute/sync", script=script, args=[value])
        return json.loads(text, object_hook=lambda it: float(it["$float"]) if "$float" in it else it)[0]

    def mouse(self, x, y, click=False):
        clicking = [{"type": type, "button": 0} for type in ("pointerDown", "pointerUp") if click]
        actions = [{"type": "pointerMove", "x": x, "y": y, "duration": 0}, *clicking]
        self.send("/actions", actions=[{"type": "pointer", "id": "mouse", "actions": actions}])

    def key(self, name):
        keys = [_KEYS[part] for part in name.split("+")]
        actions = [{"type": "keyDown", "value": key} for key in keys]
        actions += [{"type": "keyUp", "value": key} for key in reversed(keys)]
        self.send("/actions", actions=[{"type": "key", "id": "keyboard", "actions": actions}])

    def resize(self, width, height):
        """The window has a toolbar, which takes some height and keeps it from becoming as narrow as a phone."""
        toolbar = self.send("/window/rect")["height"] - self.run("() => innerHeight")
        width = self.send("/window/rect", width=width, height=height + toolbar)["width"]
        self.until(f"innerWidth === {width} && innerHeight === {height}")

    def complaints(self):
        return [self.seen.pop() for _ in list(self.seen)] + self.run("() => window.errors?.splice(0) ?? []")
