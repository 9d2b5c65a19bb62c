"""A seeded random walk over the explorer's controls, after each step of which fields, address and pictures must agree.

The counts in the pictures are compared with Python's reading of the fields. The address of each step is opened again
afterwards, in another order, and must give the same fields and the same pixels. CONSIST_WALKS sets the number of walks.
"""

import math
import os
import random
from decimal import Decimal

import pytest
from browsers import PHONE, PROJECTOR
from explorer_pages import PICTURES, PLOTS, WORDS, fields, fits, messages, pixels, visit

from consist import formula

STEPS = 30
CONFIG = """
eta: 0.1 + 0.8*x1^p
params: {p: [1, 2]}
d: [1, 2]
m: [30, 90]
rules: [partition: {bins: m^0.3}, random_forest: {n_trees: 3, bootstrap: true, label: 森林}, knn]
"""
# What is typed: two texts in three are right.
TEXTS = {
    "eta": ["x1", " 0.5 + 0.4*sin(9*x1)/1", "x1 > 0.3", "sigmoid(x1 + x2)", "2*x1", "x1 +"],
    "m": ["1", "37", "1,200", "10^2", "0", "abc"],
    "size": ["1", "6", "m^0.5", "m/3 + 1", "m^", ""],
    "trees": ["1", "4", "2^3", "12", "900", "m"],
}
SLIDERS = "#m-slider, #size-slider, #exponent, #trees-slider"
CLICKED = "#scenes button, .choices input, input[type=checkbox], #step, #resample, #lang"


def step(tab, rng):
    """Use one of the controls that can be used, and return what was done."""

    def any_of(selector):
        found = tab.all(f":is({selector}):not(:disabled)", "it.offsetParent && '#' + it.id")
        return rng.choice([*filter(None, found)])

    kind = rng.choice(["click"] * 5 + ["type"] * 3 + ["slide", "slide", "choose", "choose", "point", "zoom", "back"])
    if wrong := [place.removesuffix("-mistake") for place in messages(tab) if place.endswith("-mistake")]:
        action = ("type", f"#{wrong[0]}", TEXTS[wrong[0]][0]) if rng.random() < 0.6 else ("click", any_of(CLICKED))
    elif kind == "type":
        field = any_of("input[type=text]")
        action = ("type", field, rng.choice(TEXTS[field[1:]]))
    elif kind == "slide":
        action = ("press", any_of(SLIDERS), rng.choice(["ArrowLeft", "ArrowRight"]))
    elif kind == "choose":
        menu = any_of("select")
        action = ("choose", menu, rng.choice(tab.all(f"{menu} option", "it.value")))
    elif kind == "point" and fields(tab)["zoom"] not in PLOTS:
        action = ("press", any_of(".picture .plot"), rng.choice(["Shift+ArrowLeft", "Shift+ArrowRight"]))
    elif kind == "zoom":
        action = ("click", any_of(".zoom"))
    elif kind == "back" and tab.run("() => history.state"):  # the entry is the page's own, so one lies before it
        action = ("back",)
    else:
        action = ("click", any_of(CLICKED))
    getattr(tab, action[0])(*action[1:])
    return action


def count(text, **values):
    tree = formula.bind(formula.parse(text.replace(",", ""), values), {k: Decimal(v) for k, v in values.items()})
    return 0 if text == "0" else formula.count(formula.number(tree))


def check_the_pictures_follow(tab, said):
    """The rule's caption and the legend have the counts that Python reads in the fields."""
    words = {name: entry[said["lang"]] for name, entry in WORDS.items()}
    m, d = count(said["m"]), int(said["d"])
    size, trees = count(said["size"], m=m, d=d), count(said.get("trees", "1"))
    cells = size + 1
    if said["rule"] == "partition":
        cells = size**d if said["size-name"] == words["size_bins"] else cells if d == 1 else math.isqrt(cells) ** 2
    caption = (
        "of_neighbors"
        if said["rule"] == "knn"
        else "of_trees"
        if trees > 1
        else "of_cells"
        if cells > 1
        else "of_one_cell"
    )
    if said["zoom"] in ("", "rule"):
        assert tab.text("#rule-value") == words[caption].format(k=f"{min(size, m):,}", n=trees, cells=f"{cells:,}")
    if said["zoom"] in ("", "excess"):
        assert words["this_sample"].format(m=f"{m:,}") in tab.all("#curve-keys span span", "it.textContent")


def screen(tab):
    """What the page says in its controls and in its row at x, and its visible pictures. A mistake dims those."""
    said, complaints = fields(tab), messages(tab)
    mistaken = any(place.endswith("-mistake") for place in complaints)
    assert tab.one("#page", "it.classList.contains('mistaken')") == mistaken
    if mistaken:
        return said | complaints, {}
    check_the_pictures_follow(tab, said)
    row = {} if said["zoom"] in PLOTS else dict(tab.all("#probe [id]", "[it.id, it.textContent]"))
    # The middle layer of the rule marks the newest cut after Step, which is in no address.
    drawn = {name: pixels(tab, name)[::2] for name in PICTURES if said["zoom"] in ("", name)}
    return said | complaints | row, drawn


@pytest.mark.parametrize("seed", range(int(os.environ.get("CONSIST_WALKS", 1))))
def test_fields_address_and_pictures_agree(tab, seed):
    rng = random.Random(seed)
    visit(tab, "m=60", config=None if seed % 2 else CONFIG, size=PHONE if seed % 4 in (1, 2) else PROJECTOR)
    walk = [(tab.address(), *screen(tab))]
    for _ in range(STEPS):
        print(step(tab, rng))  # shown if the test fails
        said, drawn = screen(tab)
        fits(tab)
        if said != walk[-1][1]:  # after a slider, the address follows a moment later
            tab.until(f"location.hash.slice(1) !== `{walk[-1][0]}`")
        walk.append((tab.address(), said, drawn))

    compared = 0
    for number, (address, said, drawn) in enumerate(rng.sample(walk, len(walk))):
        if number % 10 == 0:
            tab.open("page.html", address)
        elif address != tab.address():
            tab.go(address)
        again, redrawn = screen(tab)
        assert again == said, address
        # Step's line of text takes some room from the pictures, which can then not be compared.
        for name in (name for name in drawn if drawn[name][0][:2] == redrawn[name][0][:2]):
            assert redrawn[name] == drawn[name], address
            compared += 1
    assert compared >= sum(len(drawn) for *_, drawn in walk) / 2
