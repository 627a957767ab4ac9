import re
from html import unescape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kandev.git.patches import Line, read_patches
from kandev.review.changes import changes_of, git_folder
from kandev.review.comments import add_comment
from kandev.tasks.create import create_task
from kandev.web.review.code import highlight


@pytest.fixture
def look(client, owner):
    client.force_login(owner)
    return lambda task, rest="": client.get(f"/tasks/{task.pk}/changes/{rest}")


def lines_of(look, task, more=""):
    """Every file's lines, fetched as the page's script does."""
    page = look(task).text
    files = "".join(f"&file={key}&{key}={more}" for key in re.findall(r'data-key="(\w+)"', page))
    return look(task, re.search(r'/changes/(lines/[^"]+)', page)[1] + files).text


def test_odd_lines_are_read_as_they_are(home, begin):
    home.commit({"a.txt": "one\n\n-- two\n"})
    task, folder = begin()
    folder.put({"a.txt": b"one\r\n\ndiff --git a/0 b/0\n\xe9\x0c\xe2\x80\xae\n" + b"x" * 2005})
    assert read_patches(git_folder(task.checkout), changes_of(task.checkout).files) == [
        [
            Line("hunk", "@@ -1,3 +1,5 @@"),
            Line("removed", "one", 1, None),
            Line("added", "one", None, 1, "crlf"),
            Line("context", "", 2, 2),
            Line("removed", "-- two", 3, None),
            Line("added", "diff --git a/0 b/0", None, 3),
            Line("added", "\ufffd<U+000C><U+202E>", None, 4),
            Line("added", "x" * 2000 + " … 5 more characters", None, 5, "none"),
        ]
    ]


def test_every_kind_of_change_is_explained(home, begin, look):
    home.commit({"old.txt": "moved\n" * 9})
    task, folder = begin()
    folder.put({"a.txt": "one\r\n", "empty": "", "logo.png": b"\0", "<b>.html": "<script>"})
    (folder / "old.txt").rename(folder / "é 名.txt")
    (folder / "b.txt").chmod(0o755)
    (folder / "c.txt").unlink()
    folder.git("clone", "--quiet", str(home), "inner")
    shown = lines_of(look, task)
    for words in ("Renamed from old.txt", "now an executable", "A binary", "An empty", "Submodule commit", "CRLF"):
        assert words in shown
    assert "No newline" in shown
    page = look(task).text
    assert "é 名.txt" in page
    assert "<b>" not in page
    assert "<script>" not in page + shown


def test_one_line_of_a_huge_file_shows_and_a_huge_diff_comes_in_pieces(home, begin, look):
    huge = "".join(f"line {number}\n" for number in range(100_000))
    home.commit({"huge.txt": huge})
    task, folder = begin()
    folder.put({"huge.txt": huge.replace("line 70000\n", "needle\n"), "new.txt": huge})
    page = look(task).text
    assert "needle" in page
    assert "99,701 more" in page
    assert len(page) < 120_000
    assert "99,101 more" in lines_of(look, task, 900)


def test_many_files_come_in_pages_and_no_comment_is_hidden(owner, begin, look):
    task, folder = begin()
    folder.put({f"f{number:03}": "x\n" for number in range(120)})
    add_comment(owner, task, "Far away", path="f119", line=1)
    add_comment(owner, task, "Gone", path="f000", line=1, quote="was here")
    page = look(task).text
    assert page.count("data-key=") == 50
    assert all(words in page for words in ("Far away", "Outdated", "was here", "Send 2 comments"))
    assert look(task, "?page=3").text.count("data-key=") == 20
    assert look(task, "?q=F11").text.count("data-key=") == 10


def test_lines_are_read_only_from_a_comparison_of_this_task(client, member, begin, look):
    task, folder = begin()
    changes = changes_of(task.checkout)
    assert look(task, f"lines/?at={changes.since}+{changes.tree}").status_code == 400
    folder.put({"a.txt": "uno\n"})
    assert look(begin()[0], re.search(r'/changes/(lines/[^"]+)', look(task).text)[1]).status_code == 400
    client.force_login(member)
    assert look(task).status_code == 404


def test_an_empty_page_says_why(owner, workspace, home, begin, look):
    assert "Not started" in look(create_task(owner, workspace_id=workspace.pk, title="Later")).text
    task, _ = begin()
    assert "No changes" in look(task).text
    home.git("branch", "--move", task.checkout.base_branch, "elsewhere")
    assert 'id="missing-base"' in look(task).text
    home.git("checkout", "--orphan", task.checkout.base_branch)
    home.commit({})
    assert "no history in common" in look(task).text


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(["context", "added", "removed"]), st.text("ab \"'#<&\\\t\u2028"))))
def test_highlighting_never_changes_the_text(rows):
    lines = [Line(kind, text, None if kind == "added" else 1, None if kind == "removed" else 1) for kind, text in rows]
    assert [unescape(re.sub("<.*?>", "", code)) for code in highlight("a.py", lines)] == [text for _, text in rows]


def test_a_review_without_a_utility_profile_links_to_the_setting(client, owner, begin):
    task, folder = begin()
    folder.put({"a.txt": "uno\n"})
    client.force_login(owner)
    answer = client.post(f"/tasks/{task.pk}/changes/review/").text
    assert "No default utility profile" in answer
    assert 'href="/settings/utility-agents/"' in answer
    assert "notice error" not in answer


def test_more_context_is_offered_until_the_whole_file_shows(home, begin, look):
    rows = [f"row {number}" for number in range(1, 101)]
    home.commit({"a.txt": "\n".join(rows) + "\n"})
    task, folder = begin()
    folder.put({"a.txt": "\n".join([*rows[:19], "changed", *rows[20:]]) + "\n"})
    [key] = re.findall(r'data-key="(\w+)"', look(task).text)

    def shown(widened):
        text = lines_of(look, task, f"&widened-{key}={widened}")
        numbers = [int(number) for number in re.findall(r'data-new="(\d+)"', text)]
        return numbers[0], numbers[-1], text.count("More context")

    assert [shown(0), shown(1), shown(10**9)] == [(17, 23, 2), (1, 43, 1), (1, 100, 0)]
