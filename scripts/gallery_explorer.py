"""Write the gallery's copy of the explorer, and a screenshot of it in each language."""

import io
from pathlib import Path

from PIL import Image

from consist.messages import LANGUAGES, speaking
from consist.output.explorer import content, page
from tests import chromium

FOLDER = Path("results/gallery/explorer")


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    for lang in LANGUAGES:
        with speaking(lang):
            (FOLDER / f"explorer.{lang}.html").write_bytes(page.html(content.PageContent()).encode())
    with chromium.launched() as browser:
        tab = browser.new_page(viewport={"width": 1440, "height": 810})
        tab.goto((FOLDER / "explorer.en.html").resolve().as_uri())
        for scene in "few", "many", "root":
            tab.click(f"#scene-{scene}")
            chromium.play(tab)
        tab.click("#scene-root")
        for lang in LANGUAGES:
            tab.mouse.move(0, 0)
            chromium.settle(tab)
            shot = Image.open(io.BytesIO(tab.screenshot())).convert("RGB")
            shot.save(FOLDER / f"explorer.{lang}.webp", quality=88)
            tab.click("#lang")


if __name__ == "__main__":
    main()
