import pytest

from kandev.errors import Conflict, Invalid, NotFound, Refusal
from kandev.review import comments
from kandev.review.agent_review import comments_in
from kandev.review.changes import changes_of
from kandev.review.viewed import mark_viewed, viewed_paths


def test_a_comment_follows_its_line_until_that_is_gone(owner, begin):
    task, folder = begin()
    folder.put({"a.txt": "one\ntwo\n"})
    comment = comments.add_comment(owner, task, "Why?", path="a.txt", line=2)
    folder.put({"a.txt": "zero\none\ntwo\n"})
    assert comments.locate(task.checkout, changes_of(task.checkout), [comment]) == {comment.pk: ("a.txt", 3)}
    folder.put({"a.txt": "zero\none\n"})
    assert comments.locate(task.checkout, changes_of(task.checkout), [comment]) == {}
    assert task.comments.get().quote == "two"


def test_all_unsent_comments_go_as_one_message_once(owner, begin, make_profile):
    task, folder = begin(agent_profile_id=make_profile().pk)
    folder.put({"a.txt": "uno\n", "é 名.txt": "x\n"})
    first = comments.add_comment(owner, task, "Keep it", path="a.txt", side="old", line=1)
    comments.add_comment(owner, task, "Rename\r\nit", path="é 名.txt", line=1)
    comments.add_comment(owner, task, "English", path="a.txt", line=1)
    comments.add_comment(owner, task, "Add tests")
    folder.put({"a.txt": "eins\n", "é 名.txt": "w\nx\n"})
    assert comments.send_comments(owner, task).text == (
        "Please address these comments on your changes.\n\nIn general:\nAdd tests\n\n"
        "a.txt:1 (before your changes)\n> one\n\nKeep it\n\n"
        "a.txt:1 (the line has changed since)\n> uno\n\nEnglish\n\n"
        "é 名.txt:2\n> x\n\nRename\nit"
    )
    with pytest.raises(Conflict, match="no unsent"):
        comments.send_comments(owner, task)
    with pytest.raises(Conflict, match="has this comment already"):
        comments.edit_comment(first, "Too late")


def test_comments_stay_unsent_when_the_message_is_refused(owner, begin):
    task, _ = begin()
    comments.add_comment(owner, task, "Add tests")
    with pytest.raises(Refusal, match="profile"):
        comments.send_comments(owner, task)
    assert task.comments.get().sent_at is None


def test_bad_comments_are_refused(owner, begin):
    task, folder = begin()
    folder.put({"a.txt": "uno\n"})
    for text, where in [(" ", {}), ("\0", {}), ("x", {"path": "a.txt"}), ("x", {"path": "a.txt", "line": 2})]:
        with pytest.raises(Invalid):
            comments.add_comment(owner, task, text, **where)
    with pytest.raises(NotFound):
        comments.add_comment(owner, task, "x", path="b.txt", line=1)
    assert not task.comments.exists()


def test_nothing_that_a_reviewer_says_is_lost(begin):
    task, folder = begin()
    folder.put({"a b.txt": "x\ny\n"})
    answer = "Two things.\n- **a b.txt:2:** See c:1: too\n1. `a b.txt:1-2`: Both\na b.txt:9: Past it\nb.txt:1: Same"
    assert [(one.path, one.quote, one.text) for one in comments_in(answer, task, changes_of(task.checkout))] == [
        ("a b.txt", "y", "See c:1: too"),
        ("a b.txt", "x", "Both"),
        ("", "", "Two things.\na b.txt:9: Past it\nb.txt:1: Same"),
    ]
    assert comments_in("No problems found.\n", task, changes_of(task.checkout)) == []


def test_a_viewed_mark_is_one_persons_and_ends_when_the_file_changes(owner, member, begin):
    task, folder = begin()
    folder.put({"a.txt": "uno\n"})
    changes = changes_of(task.checkout)
    mark_viewed(owner, task, "a.txt", changes.files[0].version)
    assert (viewed_paths(owner, task, changes), viewed_paths(member, task, changes)) == ({"a.txt"}, set())
    folder.put({"a.txt": "eins\n"})
    assert viewed_paths(owner, task, changes_of(task.checkout)) == set()
