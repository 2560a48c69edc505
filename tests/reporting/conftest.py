import base64
import re
from html.parser import HTMLParser

import pytest

from fragwi.reporting.report import render_report


class Report(HTMLParser):
    """A report's tags, its attributes, and its text, in all and by innermost section."""

    def __init__(self, result, **options):
        super().__init__()
        self.tags, self.attributes, self.sections, self.open = [], [], {None: ""}, [None]
        self.source, self.key = render_report(result, **options)
        self.feed(self.source)
        self.sections = {name: " ".join(text.split()) for name, text in self.sections.items()}
        self.text = " ".join(self.sections.values())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes
        if tag == "section":
            self.open.append(dict(attributes)["id"])
            self.sections[self.open[-1]] = ""
        self.handle_data(" " * (tag in ("td", "th", "li", "dd")))

    def handle_endtag(self, tag):
        if tag == "section":
            self.open.pop()

    def handle_data(self, data):
        self.sections[self.open[-1]] += data

    @property
    def pictures(self):
        return [base64.b64decode(found) for found in re.findall(r'base64,([^"]*)', self.source)]


@pytest.fixture(scope="session")
def report_of():
    return Report
