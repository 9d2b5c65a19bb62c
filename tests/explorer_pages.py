"""Writing explorers for the browser tests, and reading what they show."""

import base64
import io
from functools import cache
from pathlib import Path

import numpy as np
from helpers import invoke
from PIL import Image

from consist.messages import catalogue
from consist.output.explorer import content, page

WORDS = catalogue("explorer")
FIELDS = ("eta", "m", "size", "trees")
PICTURES, PLOTS = ("truth", "rule", "error"), ("excess", "diameter", "count")
# Play is quick on this one.
SHORT = "eta: 0.1 + 0.8*x1\nd: 1\nm: 20\nrules: [partition: {k: 3}]\n"


@cache
def _built_in():
    return page.html(content.PageContent())


def visit(tab, address="", config=None, size=None):
    """Open the page of a config, or else the page of the built-in problems."""
    if config is None:
        Path("page.html").write_text(_built_in(), "utf-8")
    else:
        Path("c.yaml").write_text(config, "utf-8")
        assert invoke("explore", "c.yaml", "--out", "page.html").exit_code == 0
    if size:
        tab.resize(*size)
    tab.open("page.html", address)


def fields(tab):
    """What the controls say, in all that the chosen rule uses."""
    return tab.run("""() => Object.fromEntries([
      ...[...document.querySelectorAll("input[type=text]:enabled, select")].map(({id, value}) => [id, value]),
      ...[...document.querySelectorAll("input[type=radio]:checked")].map(({name, id}) => [name, id.split("-")[1]]),
      ...[...document.querySelectorAll("input[type=checkbox]:enabled")].map(({id, checked}) => [id, checked]),
      ["lang", document.documentElement.lang.slice(0, 2)],
      ["zoom", document.querySelector(".zoom[aria-pressed=true]")?.id.split("-")[0] ?? ""],
      ["size-name", document.querySelector("#size-name").textContent],
    ])""")


def messages(tab):
    """The complaints on the page, by the id of their place."""
    return {place: text for place, text in tab.all(".mistake", "[it.id, it.textContent]") if text}


def curves(tab):
    """The legend's entry for each curve that has been played, with its ✓ and ✗."""
    return tab.all(
        "#curve-keys .key:has(canvas):has(b)", "[...it.querySelectorAll('span, b')].map((n) => n.textContent)"
    )


def pixels(tab, name="rule"):
    """The width, the height and a digest of each layer of a figure."""
    return tab.all(
        f"#{name} .plot canvas",
        """{
          const {width, height} = it;
          const copy = new OffscreenCanvas(width, height).getContext("2d", {willReadFrequently: true});
          copy.drawImage(it, 0, 0);
          const data = new Int32Array(copy.getImageData(0, 0, width, height).data.buffer);
          return [width, height, data.reduce((hash, pixel) => (Math.imul(hash, 31) + pixel) | 0)];
        }""",
    )


def decoded(url):
    return Image.open(io.BytesIO(base64.b64decode(url.split(",")[1]))).convert("RGBA")


def layers(tab, name="rule"):
    return [decoded(url) for url in tab.all(f"#{name} .plot canvas", "it.toDataURL()")]


def coloured(image, colour):
    """Where an image has exactly this opaque colour, such as "#a63c00"."""
    return (np.asarray(image) == (*bytes.fromhex(colour[1:]), 255)).all(axis=-1)


def fits(tab):
    """Nothing sticks out of the page or of its box, no field lies over its label, and no word lacks its value."""
    assert tab.run("() => document.documentElement.scrollWidth <= innerWidth")
    boxes = "button, .choices span, #probe, #probe div, .dial, .dial label, figure, .keys, aside section"
    spilling = tab.all(boxes, "it.clientWidth && it.scrollWidth > it.clientWidth + 1 && it.textContent")
    assert not any(spilling), [*filter(None, spilling)]
    assert not tab.run(r"() => /undefined|NaN|\{\w+/.exec(document.querySelector('#page').innerText)")


def in_view(tab, selector):
    """True if all of an element is on screen, and its corners and its middle are not covered."""
    return tab.one(
        selector,
        """{
          const {left, top, width, height} = it.getBoundingClientRect();
          const shows = (t) => it.contains(document.elementFromPoint(left + t * width, top + t * height));
          return width > 0 && [0.02, 0.5, 0.98].every(shows);
        }""",
    )
