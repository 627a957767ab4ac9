"""The scripts keep to what `kandev.web.scripts` can serve. The browser specs run the result."""

import re

from django.conf import settings
from django.templatetags.static import static

from kandev.web.scripts import BASE, EXPORT, IMPORT

SOURCES = {path.name: path.read_text() for path in (settings.ASSETS_DIR / "static" / "js").glob("*.js")}


def test_the_scripts_of_every_page_are_one_file_without_comments(client):
    base, board = (client.get(static(f"js/{name}")) for name in (BASE, "board.js"))
    assert "function toast(" in base.text and "function morph(" in base.text
    assert not re.search(r"^(import |//| )", base.text, re.MULTILINE)
    assert set(IMPORT.findall(board.text)) == {BASE}
    assert "immutable" in base["Cache-Control"]


def test_the_joined_scripts_import_only_earlier_ones_and_export_distinct_names():
    joined, names = IMPORT.findall(SOURCES[BASE]), []
    for position, name in enumerate(joined):
        source = SOURCES[name]
        assert set(IMPORT.findall(source)) <= set(joined[:position]), name
        assert not re.search(r"^(import|export) ", EXPORT.sub("", IMPORT.sub("", source)), re.MULTILINE), name
        names += EXPORT.findall(source)
    assert len(names) == len(set(names))


def test_no_string_spans_lines_which_would_lose_their_indentation():
    lines = [line.strip() for source in SOURCES.values() for line in source.splitlines()]
    assert [line for line in lines if not line.startswith("//") and (line.count("`") % 2 or line.endswith("\\"))] == []
