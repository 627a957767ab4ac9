"""YAML as values that know their line, so that every refusal can name it.

Nothing is constructed from tags: the reader of a value says what it expects, so `name: No` is the text "No".
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import yaml

from kandev.errors import Invalid, Refusal

MAX_BYTES = 2**20
MAX_VALUES = 50_000
MAX_DEPTH = 30
MAX_NAME = 200  # of a key, a workflow or a step, which each note on it repeats
NULL, MERGE = "tag:yaml.org,2002:null", "tag:yaml.org,2002:merge"
COMMON_MISTAKES = {
    "```": "Remove the ``` lines around the text.",
    "\xa0": "Replace the no-break spaces on this line or the one before with plain ones.",
    "\t": "Indent with spaces, not tabs.",
}
USUAL_ADVICE = "Check the indentation, and quote text with “: ”."


class TooLarge(Refusal):
    status = 413
    code = "too_large"


def wrong(line: int, cause: str) -> Invalid:
    return Invalid(f"Line {line}: {cause}", code="invalid_file", line=line)


class _Loader(yaml.SafeLoader):
    """A loader that tracks the document's size with aliases expanded, and stops as soon as it is too large."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self.depth = self.values = self.characters = 0
        self.weights: dict[str, tuple[int, int]] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        line, values, characters = event.start_mark.line + 1, self.values, self.characters
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise wrong(line, f"this is nested more than {MAX_DEPTH} levels deep, which no workflow is.")
        node = super().compose_node(parent, index)
        self.depth -= 1
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.weights:
                raise wrong(line, f"the alias *{event.anchor} stands inside its own anchor.")
            self._count(*self.weights[event.anchor], line)
        else:
            # A tag counts too, since %TAG can make a short one stand for a long one.
            length = len(event.tag or "") + (len(event.value) if isinstance(event, yaml.ScalarEvent) else 0)
            self._count(1, length, line)
            self.weights[event.anchor] = self.values - values, self.characters - characters
        return node

    def _count(self, values: int, characters: int, line: int) -> None:
        self.values += values
        self.characters += characters
        if self.values > MAX_VALUES or self.characters > MAX_BYTES:
            raise wrong(line, f"with its aliases written out, the file is over 1 MiB or {MAX_VALUES:,} values.")

    def scan_to_next_token(self) -> None:
        """Also skip tabs, since JSON may be indented with them and PyYAML does not skip them."""
        super().scan_to_next_token()
        while self.flow_level and self.peek() == "\t":
            self.forward()
            super().scan_to_next_token()


def parse(data: bytes) -> "Value":
    if len(data) > MAX_BYTES:
        raise TooLarge("The file is over 1 MiB. Split it into several.")
    try:
        documents = (node for node in yaml.compose_all(data, _Loader) if node.tag != NULL)
        first, second = next(documents, None), next(documents, None)
    except yaml.MarkedYAMLError as error:
        raise _not_yaml(error, data) from error
    except yaml.reader.ReaderError as error:
        cause = f"this is not text in UTF-8 ({error.reason}). Save the file as UTF-8."
        raise wrong(data.count(b"\n", 0, error.position) + 1, cause) from error
    except (ValueError, OverflowError) as error:
        raise Invalid(f"The file holds an escape that is no character ({error}).", code="invalid_file") from error
    if first is None:
        raise wrong(1, "the file is empty.")
    if second is not None:
        raise Value(second, "").wrong("a second document starts here. List all workflows in one, under workflows.")
    return Value(first, "the file")


def _not_yaml(error: yaml.MarkedYAMLError, data: bytes) -> Invalid:
    assert error.problem_mark
    cause = f"this is not valid YAML: {error.problem}"
    if error.context and error.context_mark:
        cause += f" ({error.context}, from line {error.context_mark.line + 1})"
    line = error.problem_mark.line + 1
    # A mistake is often reported only on the following line.
    nearby = b"\n".join(data.splitlines()[max(line - 2, 0) : line])
    advice = next((advice for mistake, advice in COMMON_MISTAKES.items() if mistake.encode() in nearby), USUAL_ADVICE)
    return wrong(line, f"{cause}. {advice}")


@dataclass(frozen=True)
class Value:
    """A YAML value with its line. A missing value is null, on its parent's line."""

    node: yaml.Node
    name: str

    def __bool__(self) -> bool:
        return self.node.tag != NULL

    @property
    def line(self) -> int:
        return int(self.node.start_mark.line) + 1

    def wrong(self, cause: str) -> Invalid:
        return wrong(self.line, cause)

    def required(self) -> "Value":
        if not self:
            raise self.wrong(f"{self.name} is missing.")
        return self

    def text(self) -> str:
        if not isinstance(self.node, yaml.ScalarNode):
            raise self.wrong(f"{self.name} must be a single value. Put text that starts with {{ or [ in quotes.")
        # JSON writes an emoji as two escapes, which PyYAML does not join.
        text: str = self.node.value if self else ""
        try:
            return text.encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeDecodeError as error:
            raise self.wrong(f"{self.name} holds a broken character. Remove it.") from error

    def short_text(self) -> str:
        if len((text := self.text()).strip()) > MAX_NAME:
            raise self.wrong(f"{self.name} has {len(text):,} characters. Shorten it to at most {MAX_NAME}.")
        return text.strip()

    def flag(self) -> bool:
        flag = yaml.SafeLoader.bool_values.get(self.text().strip().lower() or "false")
        if flag is None:
            raise self.wrong(f"{self.name} must be true or false, not “{self.text():.40}”.")
        return bool(flag)

    def number(self) -> int:
        if match := re.fullmatch(r"([-+]?[0-9]{1,9})(\.0)?", self.text().strip() if self else "0"):
            return int(match[1])
        raise self.wrong(f"{self.name} must be a whole number of up to 9 digits, not “{self.text():.40}”.")

    def entries(self, name: str) -> list["Value"]:
        if self and not isinstance(self.node, yaml.SequenceNode):
            raise self.wrong(f"{self.name} must be a list, with “- ” before each entry.")
        return [Value(node, name) for node in self.node.value] if self else []

    def keys(self) -> "Keys":
        if self and not isinstance(self.node, yaml.MappingNode):
            raise self.wrong(f"{self.name} must be written as lines of “key: value”.")
        own, merged = Keys(self), Keys(self)
        for key, node in self.node.value if self else ():
            name = Value(key, "a key").short_text()
            if key.tag == MERGE:
                for source in node.value if isinstance(node, yaml.SequenceNode) else [node]:
                    for inherited, value in Value(source, name).keys().items():
                        merged.setdefault(inherited, value)
            elif name in own:
                raise Value(key, name).wrong(f"{name} is given twice. Keep one.")
            else:
                own[name] = Value(node, name)
        merged.update(own)
        return merged


class Keys(dict[str, Value]):
    def __init__(self, holder: Value) -> None:
        self.holder = holder

    def __missing__(self, name: str) -> Value:
        mark = self.holder.node.start_mark
        return Value(yaml.ScalarNode(NULL, "", mark, mark), name)

    @contextmanager
    def errors_with_lines(self, **keys_by_field: str) -> Iterator[None]:
        """Add the line number of the relevant key to a service's refusal."""
        try:
            yield
        except Refusal as refusal:
            key = keys_by_field.get(refusal.field, refusal.field)
            raise self[key].wrong(f"{key}: {refusal.message}" if key else refusal.message) from refusal
