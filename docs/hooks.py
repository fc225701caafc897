"""What MkDocs needs to make a site of pages that are written to be read in the repository."""

import re
from pathlib import Path

import griffe
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).resolve().parents[1]
OUTSIDE = {"README.md": "index.md", "CHANGELOG.md": "changelog.md"}
SPHINX_ROLE = re.compile(r":(?:attr|class|func|meth):<code>([\w.]+)</code>")
SECTION = re.compile(r"^(\w+)\n-+\n", re.MULTILINE)
ENTRY = re.compile(r"^(\S.*?)(?: : (.*))?$((?:\n .*)*)", re.MULTILINE)


class AsWritten(griffe.Extension):
    """Turn numpy's sections into Markdown, word for word.

    Griffe's own parser gives names that share a line the first one's type and default, and takes
    the first of several choices for the default.
    """

    def on_instance(self, *, obj: griffe.Object, **_: object) -> None:
        if obj.docstring:
            text, *sections = SECTION.split(obj.docstring.value)
            for title, body in zip(sections[::2], sections[1::2], strict=True):
                shown = f"```pycon\n{body}\n```" if title == "Examples" else ENTRY.sub(_item, body)
                text += f"**{title}**\n\n{shown}"
            obj.docstring.value = text


def _item(entry: re.Match[str]) -> str:
    names, kind, meaning = entry.groups()
    return f"- `{names}`" + (f" (*{kind}*)" if kind else "") + (f":{meaning}" if meaning else "")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Add the pages that lie outside ``docs/``."""
    for name, page in OUTSIDE.items():
        files.append(File.generated(config, page, abs_src_path=str(ROOT / name)))
    return files


def on_page_markdown(markdown: str, **_: object) -> str:
    """Return the text with its links mended for a site on which all pages lie side by side."""
    for name, page in OUTSIDE.items():
        markdown = re.sub(rf"\]\((\.\./)?{name}", f"]({page}", markdown)
    return markdown.replace("](docs/", "](")


def on_page_content(html: str, **_: object) -> str:
    """Return the page with each Sphinx role as a link, or as code if it names nothing there."""
    anchors = re.findall(r'id="(fdc_tracking\.[\w.]+)"', html)

    def link(role: re.Match[str]) -> str:
        code = f"<code>{role[1]}</code>"
        named = [anchor for anchor in anchors if f".{anchor}".endswith(f".{role[1]}")]
        return f'<a href="#{min(named, key=len)}">{code}</a>' if named else code

    return SPHINX_ROLE.sub(link, html)
