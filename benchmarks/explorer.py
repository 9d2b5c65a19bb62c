"""How soon the explorer answers a slider, and the longest that its page is ever blocked."""

import statistics
import tempfile
from pathlib import Path

from consist.output.explorer import content, page
from tests import browsers

CASES = {
    "forest of 25, m = 10⁴, k = √m": ("rule=random_forest&m=10000&k=m^0.5", 12),
    "forest of 25, m = 10⁴, k = m": ("rule=random_forest&m=10000&k=m", 12),
    "histogram, m = 10⁴, k = √m": ("rule=partition&m=10000&k=m^0.5", 12),
    "neighbours, m = 10⁴, k = √m": ("rule=knn&m=10000", 12),
    "forest of 25, m = 10⁵, k = √m": ("rule=random_forest&m=100000&k=m^0.5", 6),
    "forest of 25, m = 10⁶, k = √m": ("rule=random_forest&m=1000000&k=m^0.5", 2),
}
# The slider for m goes one stop down and back. The clock stops in the frame after the one with the new picture.
MEASURE = """async (moves) => {
  const [slider, waits] = [document.querySelector("#m-slider"), []];
  const frame = () => new Promise(requestAnimationFrame);
  let blocked = 0;
  new PerformanceObserver((list) => list.getEntries().forEach((task) => (blocked = Math.max(blocked, task.duration))))
    .observe({type: "longtask"});
  for (let move = 0; move < moves; move++) {
    const start = performance.now();
    slider.stepUp(move % 2 ? 1 : -1);
    slider.dispatchEvent(new Event("input"));
    do await frame();
    while (document.querySelector("#page").ariaBusy === "true");
    await frame();
    waits.push(performance.now() - start);
  }
  return [waits, blocked];
}"""


def main():
    with tempfile.TemporaryDirectory() as folder, browsers.launched() as browser:
        path = Path(folder, "explorer.html")
        path.write_text(page.html(content.PageContent()), "utf-8")
        tab = browsers.new_tab(browser)
        tab.resize(*browsers.PROJECTOR)
        print("| Setting | From slider to picture, median | Longest block of the page |\n|---|---|---|")
        for name, (address, moves) in CASES.items():
            tab.open(path, address)
            waits, blocked = tab.run(MEASURE, moves)
            print(f"| {name} | {statistics.median(waits):.0f} ms | {f'{blocked:.0f}' if blocked else 'under 50'} ms |")


if __name__ == "__main__":
    main()
