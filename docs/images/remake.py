"""Take the Explorer's pictures again: `python -m docs.images.remake`. Needs Chromium."""

from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from benchmarks.repaint import wine_page
from tests.browser.driving import Screen, chromium

VIEWS = {
    "explorer": "Sensitivity",
    "dependency": "Dependency",
    "overview": "Overview",
    "rows": "Rows",
}


def main() -> None:
    with TemporaryDirectory() as folder, wine_page(Path(folder)) as address, chromium() as browser:
        screen = Screen(browser, address, 1180, 1300, scale=1.5)
        for name, view in VIEWS.items():
            screen.open_tab(view)
            if view == "Dependency":
                screen.page.locator(".sw-chips button").first.click()
            screen.rest()
            screen.page.mouse.move(0, 0)
            screen.fitted()
            picture = Image.open(BytesIO(screen.page.locator(".sw-page").screenshot()))
            picture.save(Path(__file__).with_name(f"{name}.png"), optimize=True)


if __name__ == "__main__":
    main()
