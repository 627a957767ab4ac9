"""Comments on a task's changes, and sending them to its agent. Reading files runs git, so use no transaction."""

from collections.abc import Iterable
from functools import cache, partial
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from kandev.accounts.models import User
from kandev.checkouts.models import Checkout
from kandev.core import records
from kandev.errors import Conflict, Invalid
from kandev.git.changes import Changes
from kandev.git.patches import read_lines
from kandev.review.changes import changed_file, changes_of, git_folder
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
    if line and quote is None:
        lines = read_lines(git_folder(task.checkout), changed_file(task.checkout, path).blob(side))
        if not 0 < line <= len(lines):
            raise Invalid(f"The {side} side of {path} has no line {line}.", field="line")
        quote = lines[line - 1]
    comment = Comment(task=task, author=user, text=_written(text), path=path, side=side, line=line, quote=quote or "")
    return records.create(comment)


@transaction.atomic
def edit_comment(comment: Comment, text: str) -> Comment:
    if records.find(Comment.objects.select_for_update(), comment.pk).sent_at:
        raise Conflict("The agent has this comment already. Write a new one instead.", code="already_sent")
    return records.update(comment, text=_written(text))


def locate(checkout: Checkout, changes: Changes | None, comments: Iterable[Comment]) -> dict[str, Place]:
    """Return each comment's current position by id: the nearest line with its text. Outdated ones are omitted."""
    on_lines = [comment for comment in comments if comment.line]
    if not (on_lines and changes):
        return {}
    files = {file.old_path: file for file in changes.files} | {file.path: file for file in changes.files}
    lines_of = cache(partial(read_lines, git_folder(checkout)))
    places = {}
    for comment in on_lines:
        if file := files.get(comment.path):
            numbered = enumerate(lines_of(file.blob(comment.side)), start=1)
            if same := [
                (abs(number - (comment.line or 0)), number) for number, text in numbered if text == comment.quote
            ]:
                places[comment.pk] = Place(file.path, min(same)[1])
    return places


def send_comments(user: User, task: Task) -> Message:
    """Send all unsent comments as one message. If that is refused, they all stay unsent."""
    unsent = task.comments.filter(sent_at=None)
    places = locate(task.checkout, changes_of(task.checkout), unsent.all()) if task.checkout.repository_id else {}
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
    note = " (before your changes)" if comment.side == Side.OLD else "" if place else " (the line has changed since)"
    return f"{path}:{line}{note}\n> {comment.quote}\n\n{comment.text}"


def _written(text: str) -> str:
    if not text.strip():
        raise Invalid("Write the comment first.", field="text")
    return text.replace("\r\n", "\n").strip()
