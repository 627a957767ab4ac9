import pytest

from kandev.review import comments, merging
from kandev.review.changes import changes_of

A, B, C = (f"def {name}():\n    return None\n\n" for name in "abc")
TOP = "import x\nimport y\nimport z\n"


def place_of(task, comment):
    return comments.locate(task.checkout, changes_of(task.checkout), [comment]).get(comment.pk)


def test_a_comment_follows_its_line_and_never_goes_to_an_equal_one(owner, begin):
    task, work = begin()
    work.put({"f.py": A + B})
    second = comments.add_comment(owner, task, "Why?", path="f.py", line=5)
    name = comments.add_comment(owner, task, "Rename", path="f.py", line=1, quote="def a():")
    for text, lines in (
        (TOP + A + B, (8, 4)),
        (A + C + B, (8, 1)),
        (A + B + C, (5, 1)),
        (B, (2, None)),
        (A, (None, 1)),
        (A + B.replace("None", "1") + TOP, (None, 1)),
        (B + TOP + "def a():\n", (2, 7)),
    ):
        work.put({"f.py": text})
        places = comments.locate(task.checkout, changes_of(task.checkout), [second, name])
        assert tuple(places[one.pk].line if one.pk in places else None for one in (second, name)) == lines, text


@pytest.mark.parametrize("side", ["old", "new"])
def test_it_follows_through_a_commit_an_update_and_a_rename(owner, begin, home, side):
    home.commit({"f.py": A + B + C})
    task, work = begin()
    work.put({"f.py": A + B + C + "end\n"})
    comment = comments.add_comment(owner, task, "Why?", path="f.py", side=side, line=5)
    merging.commit(task.checkout)
    home.commit({"f.py": TOP + A + B + C})
    merging.update_from_base(task.checkout)
    (work / "f.py").rename(work / "g.py")
    assert place_of(task, comment) == ("g.py", 8)


def test_a_comment_on_a_version_that_has_gone_is_not_guessed_among_equal_lines(client, owner, begin):
    client.force_login(owner)
    task, work = begin()
    work.put({"f.py": "import x\n" + A + B})
    comment = comments.add_comment(owner, task, "Why?", path="f.py", line=5, quote="    return None")
    assert place_of(task, comment) is None
    (work / "f.py").rename(work / "g.py")
    assert "Outdated" in client.get(f"/tasks/{task.pk}/changes/").text
