"""What an import made, changed in meaning and left out."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple


class Topic(Enum):
    TO_DO = "Needs you"
    CHANGED = "Changed in meaning"
    KEPT = "Kept as you set it here"
    LEFT_OUT = "Left out"


class Note(NamedTuple):
    topic: Topic
    kind: str
    name: str
    text: str


@dataclass
class Report:
    made: Counter[str] = field(default_factory=Counter)
    already_here: Counter[str] = field(default_factory=Counter)
    notes: list[Note] = field(default_factory=list)

    def about(self, kind: str, name: str) -> "Subject":
        return Subject(self, kind, name)

    def __str__(self) -> str:
        lines = [f"Imported: {_counts(self.made) or 'nothing new'}."]
        if already := _counts(self.already_here):
            lines.append(f"Already here, and not touched: {already}.")
        for topic in Topic:
            if section := self._section(topic):
                lines += ["", topic.value, *section]
        # Names come from a file, so strip characters that could control the terminal.
        return "\n".join("".join(char if char.isprintable() else " " for char in line) for line in lines)

    def _section(self, topic: Topic) -> list[str]:
        """Format the notes of one topic, grouping rows that have the same note."""
        groups = defaultdict(list)
        for note in dict.fromkeys(self.notes):
            if note.topic is topic:
                groups[note.kind, note.text].append(f"“{note.name}”")
        lines = []
        for (kind, text), names in groups.items():
            if len(names) == 1:
                lines.append(f"  - {kind.capitalize()} {names[0]}: {text}")
            else:
                lines += [f"  - Each of these {_plural(kind)}: {text}", f"      {', '.join(names)}"]
        return lines


@dataclass(frozen=True)
class Subject:
    """Adds notes about one row to the report."""

    report: Report
    kind: str
    name: str

    def to_do(self, text: str) -> None:
        self._add(Topic.TO_DO, text)

    def changed(self, text: str) -> None:
        self._add(Topic.CHANGED, text)

    def kept(self, text: str) -> None:
        self._add(Topic.KEPT, text)

    def left_out(self, text: str) -> None:
        self._add(Topic.LEFT_OUT, text)

    def _add(self, topic: Topic, text: str) -> None:
        self.report.notes.append(Note(topic, self.kind, self.name, text))


def _counts(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {kind if count == 1 else _plural(kind)}" for kind, count in counts.items() if count)


def _plural(kind: str) -> str:
    return f"{kind[:-1]}ies" if kind.endswith("y") else f"{kind}s"
