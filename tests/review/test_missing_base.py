"""A task whose base branch was renamed or deleted can be given another."""

from kandev.review import merging
from tests.api.conftest import InProcess
from tests.review.conftest import shown


def test_a_renamed_base_can_be_replaced_on_the_page_and_in_the_api(begin, home, client, owner):
    (task, work), (other, _) = begin(), begin()
    work.put({"new.txt": "new\n"})
    client.force_login(owner)
    api = InProcess(owner)

    def call(method, path, body=None):
        status, answer = api.send(method, f"/api/v1/tasks/{other.pk}/{path}", body)
        return status, answer.get("code") or answer.get("base_branch")

    home.git("branch", "next")
    assert call("POST", "base/replace", {"branch": "next"}) == (409, "base_exists")
    home.git("branch", "--move", "trunk")
    assert call("GET", "changes") == (400, "no_branch")
    for wrong in ("main", other.checkout.branch, "\0"):
        assert call("POST", "base/replace", {"branch": wrong})[0] == 400
    assert call("POST", "base/replace", {"branch": "next"}) == (200, "next")

    page = client.get(f"/tasks/{task.pk}/changes/").text
    assert "renamed or deleted" in page
    assert '<option value="trunk">' in page
    assert client.post(f"/tasks/{task.pk}/base/replace/", {"branch": "trunk"}).status_code in (302, 303)
    task.checkout.refresh_from_db()
    assert shown(task) == ["new.txt"]
    merging.merge(task.checkout)
    assert (home / "new.txt").read_text() == "new\n"
