"""Draw the manual's pictures by running the commands that its pages show: ``make figures``.

A picture in ``figures/`` stands right under the block with its command. ``NAME.png`` is that
command's ``curve.png``, and ``NAME.FILE.png`` its ``FILE.png``. Give names to draw only those.
"""

import os
import re
import runpy
import shlex
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageOps

from fdc_tracking.app.cli import main as fdc

DOCS = Path(__file__).resolve().parent
PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]
SHOWN = re.compile(
    r"^```(?:sh|console)\n(?:\$ )?fdc\b(?P<command>(?:.*\\\n)*.*)\n(?:(?!```).*\n)*```\n"
    r"\n!\[.*\]\((?:docs/)?figures/(?P<picture>.*)\)",
    re.MULTILINE,
)
SCREEN_DPI, PAPER_DPI = 110, 140


def commands() -> dict[str, list[str]]:
    """Return the arguments of each picture's command, by the picture's name."""
    found: dict[str, list[str]] = {}
    for page in PAGES:
        for shown in SHOWN.finditer(page.read_text()):
            arguments = shlex.split(shown["command"].replace("\\\n", " "))
            if found.setdefault(shown["picture"], arguments) != arguments:
                raise ValueError(f"{page.name} has another command for {shown['picture']}.")
    return found


def draw(picture: str, arguments: list[str], into: Path) -> None:
    """Run a command in the current folder, and save its figure small."""
    if fdc(arguments):
        raise RuntimeError(f"The command for {picture} failed.")
    newest = max(Path("outputs").glob("*/*"))
    file = picture.partition(".")[2] if picture.count(".") > 1 else "curve.png"
    with Image.open(newest / file) as image:
        dpi = PAPER_DPI if "plot.style=paper" in arguments else SCREEN_DPI
        small = ImageOps.scale(image.convert("RGB"), dpi / image.info["dpi"][0])
    small.quantize(256, Image.Quantize.MAXCOVERAGE).save(into / picture, optimize=True)


def main(names: list[str]) -> None:
    for name in [name for name in os.environ if name.startswith("MLFLOW_")]:
        del os.environ[name]  # so that nothing is logged to a store of yours
    with TemporaryDirectory() as folder, chdir(folder):
        runpy.run_path(str(DOCS / "simulate.py"), run_name="__main__")
        for picture, arguments in commands().items():
            if not names or picture.partition(".")[0] in names:
                draw(picture, arguments, DOCS / "figures")


if __name__ == "__main__":
    main(sys.argv[1:])
