"""The API says where a comment's line is now, as the page does."""

from tests.api.conftest import InProcess


def test_listed_comments_have_their_current_line(begin, home, owner):
    task, work = begin()
    api, url = InProcess(owner), f"/tasks/{task.pk}/comments"
    work.put({"f.py": "def a():\n    return None\ndef b():\n    return None\n"})
    api.call("POST", url, {"text": "Why?", "path": "f.py", "line": 4})
    api.call("POST", url, {"text": "Rename it", "path": "f.py", "line": 1})
    api.post(url, text="Good")

    def places():
        return {one["text"]: (one["line"], one["current_line"]) for one in api.get(url)["comments"]}

    work.put({"f.py": "1\n2\n3\ndef c():\n    return None\ndef b():\n    return None\n"})
    assert places() == {"Why?": (4, 7), "Rename it": (1, None), "Good": (None, None)}
    home.git("branch", "--move", "trunk")  # the changes cannot be read, but the comments can
    assert places()["Why?"] == (4, None)
