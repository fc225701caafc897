"""What a reader sees on a report's page."""

import base64
from html.parser import HTMLParser


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.pictures, self.sections, self._heading = set(), [], {"": ""}, ""
        self._in, self._code = None, ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self._in = tag
        if tag == "img":
            self.pictures.append(base64.b64decode(dict(attributes)["src"].partition(",")[2]))

    def handle_endtag(self, tag):
        self._in = None

    def handle_data(self, text):
        if self._in == "code":
            self._code = text
        if self._in == "h2":
            self._heading = text
            self.sections[text] = ""
        elif self._in not in (None, "style", "footer") and text.strip():
            self.sections[self._heading] += f"{text} "

    @property
    def text(self):
        return " ".join(self.sections.values())

    @property
    def command(self):
        return self._code or self.sections["To run it again"].strip()
