"""Run the tutorial's commands in each language, and copy the pictures that it shows to docs/tutorial."""

import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

from tests import browsers, tutorial


def main() -> None:
    for lang in tutorial.PAGES:
        folder = tutorial.DOCS / "tutorial" / lang
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch, browsers.launched() as browser:
            for words, _ in tutorial.steps(lang):
                subprocess.run([sys.executable, "-m", "consist", *words], cwd=scratch, check=True)
            for run, name in tutorial.pictures(lang):
                picture = Path(scratch, "results", run, f"{name}.png")
                if name == "report":
                    tab = browser.new_page(viewport={"width": 1280, "height": 720})
                    tab.goto(picture.with_suffix(".html").as_uri())
                    tab.screenshot(path=picture)
                Image.open(picture).convert("RGB").quantize(128).save(folder / f"{run}.{name}.png", optimize=True)


if __name__ == "__main__":
    main()
