"""Write the gallery's copy of the explorer, and a screenshot of it in each language."""

import io
from pathlib import Path

from PIL import Image

from consist.messages import LANGUAGES, speaking
from consist.output.explorer import content, page
from tests import browsers

FOLDER = Path("results/gallery/explorer")


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    for lang in LANGUAGES:
        with speaking(lang):
            (FOLDER / f"explorer.{lang}.html").write_bytes(page.html(content.PageContent()).encode())
    with browsers.launched() as browser:
        tab = browsers.PlaywrightTab(browser)
        tab.resize(1440, 810)
        tab.open(FOLDER / "explorer.en.html")
        for scene in "few", "many", "root":
            tab.click(f"#scene-{scene}")
            tab.play()
        tab.click("#scene-root")
        for lang in LANGUAGES:
            shot = Image.open(io.BytesIO(tab.page.screenshot())).convert("RGB")
            shot.save(FOLDER / f"explorer.{lang}.webp", quality=88)
            tab.click("#lang")


if __name__ == "__main__":
    main()
