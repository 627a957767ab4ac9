"""The scripts keep to what `kandev.web.scripts` can serve. A JavaScript lexer checks its regular expressions."""

import gzip
import re

import pytest
from django.conf import settings
from django.templatetags.static import static
from pygments.lexers.javascript import JavascriptLexer
from pygments.token import Comment, Error, Keyword, String

from kandev.web.scripts import BASE, IMPORT, stripped

SOURCES = {path.name: path.read_text() for path in (settings.ASSETS_DIR / "static" / "js").glob("*.js")}
# These match tokens with a space between them.
PLAIN_IMPORT = re.compile(r'import (?:\{ (\w+(?: , \w+)*) \} from )?"\./([\w-]+\.js)" ;')
LATE_IMPORT = re.compile(r'import \( "\./[\w-]+\.js" \)')
PLAIN_EXPORT = re.compile(r"export (?:const (\w+) =|(?:async )?function (\w+) \()")


def tokens(source):
    source = source.replace("=> /", "= /")  # or the lexer takes a regular expression for a division
    return [
        (kind, text)
        for kind, text in JavascriptLexer().get_tokens(source)
        if kind in String or (text.strip() and kind not in Comment)
    ]


def statements(source):
    """Each import and export, as the text from its keyword on."""
    found = tokens(source)
    starts = [at for at, (kind, text) in enumerate(found) if kind in Keyword and text in ("import", "export")]
    return [" ".join(text for _, text in found[at : at + 50]) for at in starts]


def problems(sources):
    """What would be served with another meaning than its source has."""
    joined, exporters, imports = IMPORT.findall(sources[BASE]), {}, []
    for name, source in sources.items():
        found = tokens(source)
        if any(kind in Error for kind, _ in found) or found != tokens(stripped(source)):
            yield f"{name}: stripping changes its code"
        at_line_starts = 0
        for statement in statements(source):
            if plain := PLAIN_IMPORT.match(statement):
                imports.append((name, plain[2], (plain[1] or "").replace(",", "").split()))
            elif plain := PLAIN_EXPORT.match(statement):
                if name in joined and exporters.setdefault(plain[1] or plain[2], name) != name:
                    yield f"{name}: its export clashes with another"
            elif not LATE_IMPORT.match(statement):
                yield f"{name}: has another form of import or export"
            at_line_starts += bool(plain)
        if at_line_starts != len(IMPORT.findall(source)) + len(re.findall(r"(?m)^ *export ", source)):
            yield f"{name}: an import or export is not on a line of its own, or a string looks like one"
    for name, module, wanted in imports:
        if name in joined and module not in joined[: joined.index(name)]:
            yield f"{name}: imports a script that is not joined before it"
        if module in joined and any(exporters.get(one) != module for one in wanted):
            yield f"{name}: imports a name that is not exported"
    if len(statements(sources[BASE])) * 3 != len(tokens(sources[BASE])):
        yield f"{BASE}: has code of its own"


def test_every_script_is_served_with_the_meaning_of_its_source():
    assert list(problems(SOURCES)) == []


@pytest.mark.parametrize(
    "source",
    [
        "const text = `a\n  b`;",
        "const text = `${f(`a`)}` + `a\n// b\n${`c`}`;",
        'const text = "a\\\n  b";',
        "const text = `\nexport const b = 1;\n`;",
        'const text = `\nimport "./a.js";\n`;',
        "/* a\n// b */ run();",
        "export let b = 1;",
        "export default 1;",
        "export class B {}",
        "export const { b } = window;",
        "export function* b() {}",
        "const b = 1; export { b };",
        "run(); export const b = 1;",
        'export * from "./a.js";',
        'import * as all from "./a.js";',
        'import { a as b } from "./a.js";',
        "import { a } from './a.js';",
        'import {\n  a\n} from "./a.js";',
        'import { a } from "./a.js"; // why',
        'import { hidden } from "./a.js";',
        'import "./page.js";',
        "const here = import.meta.url;",
        "export const a = 2;",
    ],
)
def test_a_source_that_would_change_is_found(source):
    sources = {BASE: 'import "./a.js";\nimport "./b.js";\n', "a.js": "export const a = 1;\nconst hidden = 2;\n"}
    assert not list(problems(sources | {"b.js": 'import { a } from "./a.js";\n  // why\nexport const b = `${a}`;\n'}))
    assert list(problems(sources | {"b.js": source, "page.js": ""}))


def test_the_scripts_of_every_page_are_one_compressed_and_cached_file(client):
    base = client.get(static(f"js/{BASE}"), headers={"Accept-Encoding": "gzip"})
    text = gzip.decompress(base.content).decode()
    assert "function toast(" in text and "function morph(" in text
    assert not re.search(r"^(import |//| )", text, re.MULTILINE)
    assert "immutable" in base["Cache-Control"]
    assert set(IMPORT.findall(client.get(static("js/board.js")).text)) == {BASE}
