"""Makes the pictures of the README and the guides. Run it from the root of a checkout:

    python -m docs.pictures.make --data DIR [NAME ...]

DIR holds real R2R and R2R-CE, and a run's positions in results_ce/positions/.
The pictures of commands come from the guides' own lines, so the two cannot drift apart.
"""

import argparse
import io
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import Browser, Locator, Page

from benchmarks.browser import chromium, serving, wait_for_rest
from docs.pictures.animation import Animation, Point

_PICTURES = Path(__file__).parent
_GUIDES = _PICTURES.parent / "guides"
_WIDTH = 1440  # of the browser's window
_SCALE = 1.5  # pixels of a picture for each of the page's
_MARGIN = 12  # around a crop, in the page's pixels
_MOST_WIDTH = 1800

_FORCED_LINK = "dataset=r2r&agent=duet-mini&episode=3914_2&words=vanilla&step=3"
_WRONG_TURN = '.st-key-panorama1 [data-click^="force:1:f61c2574"]'
_CONTINUOUS_LINK = "dataset=r2r-ce&agent=habitat-agent&versus=duet-mini&episode=1&step=4"
_DEMO_LINK = "episode=1_1&words=mask-direction"
_PLAY_LINK = (
    "words=vanilla&play=demo-house-1&start=e91a7946cbe76b0c52ab00fd45005a1c"
    "&goal=d2dbdbc70eb85fa3690ebfd0b818bf6f&told=Go+into+the+kitchen+and+wait+by+the+fridge."
)

Box = tuple[float, float, float, float]  # left, top, right and bottom, in the page's pixels


@dataclass(frozen=True)
class Workspace:
    data: Path
    folder: Path  # where commands run and write
    browser: Browser

    @contextmanager
    def page(self, address: str, width: int = _WIDTH, height: int = 900) -> Iterator[Page]:
        with self.browser.new_context(
            viewport={"width": width, "height": height}, device_scale_factor=_SCALE, reduced_motion="reduce"
        ) as context:
            context.set_default_timeout(180_000)
            page = context.new_page()
            page.goto(address)
            yield page

    @contextmanager
    def walkthrough(self, link: str, arguments: Sequence[str] = ()) -> Iterator[Page]:
        with serving(arguments, self.folder) as server, self.page(f"{server.address}/?{link}") as page:
            page.locator(".st-key-heatmap0 svg").first.wait_for()
            _settle(page)
            yield page

    def follow(self, guide: str, output: str) -> Path:
        """Runs the first line of a guide that writes `output`, and gives that file."""
        lines = "".join(_blocks(guide, "sh")).splitlines()
        line = next(it for it in lines if f"--out {output}" in it)
        words = [str(self.data) if word == "DIR" else word for word in shlex.split(line, comments=True)]
        subprocess.run([sys.executable, "-m", *words], cwd=self.folder, check=True)
        return self.folder / output


def _blocks(guide: str, language: str) -> list[str]:
    return re.findall(f"```{language}\n(.*?)```", (_GUIDES / guide).read_text("utf-8"), re.DOTALL)


def _settle(page: Page) -> None:
    wait_for_rest(page)
    page.mouse.move(0, 0)  # or a tooltip may show
    page.wait_for_timeout(1000)


def _around(*parts: Locator) -> Box:
    boxes = [box for part in parts if (box := part.bounding_box())]
    return (
        max(min(box["x"] for box in boxes) - _MARGIN, 0),
        max(min(box["y"] for box in boxes) - _MARGIN, 0),
        max(box["x"] + box["width"] for box in boxes) + _MARGIN,
        max(box["y"] + box["height"] for box in boxes) + _MARGIN,
    )


def _screenshot(page: Page, box: Box | None = None) -> Image.Image:
    picture = Image.open(io.BytesIO(page.screenshot(full_page=True))).convert("RGB")
    if box is None:
        return picture
    left, top, right, bottom = (round(_SCALE * edge) for edge in box)
    return picture.crop((left, top, min(right, picture.width), min(bottom, picture.height)))


def _save(picture: Image.Image, file: Path) -> None:
    """Writes the format that the file's name asks for. JPEG suits a picture with rendered panoramas."""
    picture = picture.convert("RGB")
    picture.thumbnail((_MOST_WIDTH, picture.height), Image.Resampling.LANCZOS)
    picture.save(file, optimize=True, quality=85, subsampling=0)


def forced_move(work: Workspace, file: Path) -> None:
    """Clicks a wrong turn at step 3, and steps through the agent's way back."""
    animation = Animation()
    with work.walkthrough(_FORCED_LINK, ["--data", str(work.data)]) as page:
        headline = page.get_by_text("With nothing changed")
        box = _around(headline, page.locator(".st-key-map0"), page.locator(".st-key-probabilities1"))
        pin = page.locator(_WRONG_TURN).last
        left, top, right, bottom = _around(pin)
        target: Point = _SCALE * ((left + right) / 2 - box[0]), _SCALE * ((top + bottom) / 2 - box[1])
        before = _screenshot(page, box)
        animation.show(before, 1200)
        animation.click(before, (target[0] - 240, target[1] + 220), target)

        pin.click()
        page.get_by_text(re.compile("Forced to .* at step 3.* goes back")).wait_for()
        _settle(page)
        # The page has moved on to step 4. Step 3 shows the forced move beside the agent's own choice.
        page.keyboard.press("ArrowLeft")
        for time in (1800, 1800, 900, 2000):
            _settle(page)
            animation.show(_screenshot(page, box), time)
            page.keyboard.press("ArrowRight")
    animation.save(file)


def walkthrough(work: Workspace, file: Path) -> None:
    with work.walkthrough(_DEMO_LINK) as page:
        *_, bottom = _around(page.locator(".st-key-map"))
        _save(_screenshot(page, (0, 0, _WIDTH, bottom)), file)


def free_play(work: Workspace, file: Path) -> None:
    with work.walkthrough(_PLAY_LINK) as page:
        box = _around(page.get_by_text("With nothing changed"), page.locator(".st-key-words1"))
        _save(_screenshot(page, box), file)


def continuous(work: Workspace, file: Path) -> None:
    positions = next((work.data / "results_ce" / "positions").iterdir())
    words = ["score", str(positions), "--sample", "--save-as=habitat-agent", f"--data={work.data}"]
    subprocess.run([sys.executable, "-m", "vlnviz", *words], check=True)
    with work.walkthrough(_CONTINUOUS_LINK, ["--data", str(work.data)]) as page:
        headline = page.get_by_text("Two different tasks")
        box = _around(headline, page.locator(".st-key-map0"), page.locator(".st-key-probabilities1"))
        _save(_screenshot(page, box), file)


def _top_of_report(work: Workspace, report: Path, last: str) -> Image.Image:
    with work.page(report.as_uri(), 1280) as page:
        return _screenshot(page, _around(page.locator("h1"), page.locator(last)))


def report(work: Workspace, file: Path) -> None:
    _save(_top_of_report(work, work.follow("diagnose.md", "report.html"), "#finding-1"), file)


def own_agent(work: Workspace, file: Path) -> None:
    (work.folder / "my_agent.py").write_text(*_blocks("bring-your-agent.md", "python"))
    _save(_top_of_report(work, work.follow("bring-your-agent.md", "act.html"), "#finding-1"), file)


def episode_figure(work: Workspace, file: Path) -> None:
    _save(Image.open(work.follow("make-figures.md", "episode.png")), file)


def table_plot(work: Workspace, file: Path) -> None:
    _save(Image.open(work.follow("make-figures.md", "table-6.png")), file)


def slide(work: Workspace, file: Path) -> None:
    with work.page(work.follow("give-a-talk.md", "findings.html").as_uri(), 1200, 675) as page:
        page.keyboard.press("5")
        page.wait_for_timeout(4000)  # until the controls have faded
        _save(_screenshot(page), file)


MAKERS: dict[str, Callable[[Workspace, Path], None]] = {
    "report.png": report,
    "own-agent.jpg": own_agent,
    "forced-move.gif": forced_move,
    "walkthrough.jpg": walkthrough,
    "free-play.jpg": free_play,
    "continuous.jpg": continuous,
    "episode.jpg": episode_figure,
    "table-6.png": table_plot,
    "slide.jpg": slide,
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Makes the pictures of the README and the guides.")
    parser.add_argument("--data", type=Path, required=True, help="a data folder with real R2R")
    parser.add_argument("names", nargs="*", help=f"by default all: {', '.join(MAKERS)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(MAKERS):
        parser.error(f"There is no picture {min(unknown)}. Choose from {', '.join(MAKERS)}.")

    with TemporaryDirectory() as folder, chromium() as browser:
        # The pictures must show nothing of the user's own, and the demo's must open on the demo.
        os.environ["VLNVIZ_HOME"] = str(Path(folder, "home"))
        os.environ.pop("VLNVIZ_DATA", None)
        work = Workspace(arguments.data.resolve(), Path(folder), browser)
        for name in arguments.names or MAKERS:
            file = _PICTURES / name
            MAKERS[name](work, file)
            print(f"{name}: {file.stat().st_size / 1000:.0f} kB")


if __name__ == "__main__":
    main()
