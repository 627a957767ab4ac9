"""Comments on a task's changes, and sending them to its agent. Reading files runs git, so use no transaction."""

from collections.abc import Iterable
from functools import cache, partial
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from kandev.accounts.models import User
from kandev.checkouts.models import Checkout
from kandev.core import records
from kandev.errors import Conflict, Invalid, Refusal
from kandev.git.changes import Changes
from kandev.git.patches import read_lines
from kandev.git.tracking import hash_lines, line_numbers, occurs_once
from kandev.review.changes import changed_file, git_folder, work_of
from kandev.review.models import Comment, Side
from kandev.sessions.models import Message
from kandev.tasks import messaging
from kandev.tasks.models import Task


class Place(NamedTuple):
    path: str
    line: int


def add_comment(
    user: User,
    task: Task,
    text: str,
    *,
    path: str = "",
    side: str = Side.NEW,
    line: int | None = None,
    quote: str | None = None,
) -> Comment:
    """Add a comment. `quote` is the line as the reviewer saw it, by default the line as it is now."""
    if bool(path) != bool(line):
        raise Invalid("Give both a path and a line, or neither for a general comment.", field="line")
    comment = Comment(task=task, author=user, text=_written(text), path=path, side=side, line=line, quote=quote or "")
    if line:
        try:
            lines = read_lines(git_folder(task.checkout), changed_file(task.checkout, path).blob(side))
        except Refusal:
            if quote is None:
                raise
            lines = []  # what was typed is kept, though the file has gone meanwhile
        if quote is None:
            if not 0 < line <= len(lines):
                raise Invalid(f"The {side} side of {path} has no line {line}.", field="line")
            comment.quote = lines[line - 1]
        if lines[line - 1 : line] == [comment.quote]:
            comment.line_hashes = hash_lines(lines)
    return records.create(comment)


@transaction.atomic
def edit_comment(comment: Comment, text: str) -> Comment:
    if records.find(Comment.objects.select_for_update(), comment.pk).sent_at:
        raise Conflict("The agent has this comment already. Write a new one instead.", code="already_sent")
    return records.update(comment, text=_written(text))


def locate(checkout: Checkout, changes: Changes | None, comments: Iterable[Comment]) -> dict[str, Place]:
    """Return each comment's current position by id. Outdated ones are omitted."""
    on_lines = [comment for comment in comments if comment.line]
    if not (on_lines and changes):
        return {}
    files = {file.old_path: file for file in changes.files} | {file.path: file for file in changes.files}
    folder = git_folder(checkout)
    lines_of, numbers_of = cache(partial(read_lines, folder)), cache(partial(line_numbers, folder))
    hashes_of = cache(lambda blob: hash_lines(lines_of(blob)))
    places = {}
    for comment in on_lines:
        if file := files.get(comment.path):
            blob, written_at = file.blob(comment.side), comment.line or 0
            same = [number for number, text in enumerate(lines_of(blob), start=1) if text == comment.quote]
            if same and comment.line_hashes and hashes_of(blob):
                line = numbers_of(comment.line_hashes, hashes_of(blob)).get(written_at)
                may_have_moved = occurs_once(comment.quote, comment.line_hashes)
            else:
                line, may_have_moved = written_at, True
            if line not in same:
                line = same[0] if len(same) == 1 and may_have_moved else None
            if line:
                places[comment.pk] = Place(file.path, line)
    return places


def send_comments(user: User, task: Task) -> Message:
    """Send all unsent comments as one message. If that is refused, they all stay unsent."""
    unsent = task.comments.filter(sent_at=None)
    places = {}
    if task.checkout.repository_id and (work := work_of(task.checkout)):
        places = locate(task.checkout, work.changes, unsent.all())
        places |= locate(task.checkout, work.changes_in_folder, unsent.filter(side=Side.NEW))
    with transaction.atomic():
        comments = list(unsent.select_for_update().order_by("path", "line", "created_at"))
        if not comments:
            raise Conflict("There are no unsent comments. Comment on a line first.", code="no_comments")
        parts = [_in_words(comment, places.get(comment.pk)) for comment in comments]
        message = messaging.send_message(
            user, task, "\n\n".join(["Please address these comments on your changes.", *parts])
        )
        task.comments.filter(pk__in=[comment.pk for comment in comments]).update(sent_at=timezone.now())
        comments[0].announce("updated")
    return message


def _in_words(comment: Comment, place: Place | None) -> str:
    if not comment.path:
        return f"In general:\n{comment.text}"
    path, line = place or (comment.path, comment.line)
    note = " (before your changes)" if comment.side == Side.OLD else ""
    note += "" if place else " (the line has changed since)"
    return f"{path}:{line}{note}\n> {comment.quote}\n\n{comment.text}"


def _written(text: str) -> str:
    if not text.strip():
        raise Invalid("Write the comment first.", field="text")
    return text.replace("\r\n", "\n").strip()
