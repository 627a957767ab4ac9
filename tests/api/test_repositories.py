from kandev.git.command import git


def test_a_moved_repository_gets_its_new_folder(as_owner, repository, checkout):
    path, moved = f"/repositories/{repository.pk}", checkout.rename(checkout.with_name("mövéd shop"))
    assert as_owner.patch(path, setup_script="make")["setup_script"] == "make"
    assert as_owner.refused(400, "PATCH", path, {"local_path": str(moved.parent)})["field"] == "local_path"
    changed = as_owner.patch(path, local_path=f"{moved}/")
    assert (changed["local_path"], changed["name"], changed["setup_script"]) == (str(moved), "shop", "make")


def test_a_new_repository_takes_a_folder_or_an_address(as_owner, workspace, checkout):
    for body in ({}, {"local_path": str(checkout), "url": checkout.as_uri()}):
        assert "either" in as_owner.refused(400, "POST", f"/workspaces/{workspace.pk}/repositories", body)["error"]


def test_folders_and_branches_are_suggested(as_owner, repository, checkout, tmp_path):
    (tmp_path / "Shed").mkdir()
    (tmp_path / "shelf.txt").touch()
    assert as_owner.get(f"/folders?path={tmp_path}/sh")["folders"] == [
        {"path": f"{tmp_path}/Shed", "is_repository": False},
        {"path": str(checkout), "is_repository": True},
    ]
    assert as_owner.get(f"/folders?path={tmp_path}/gone/%00/")["folders"] == []
    git(checkout, "branch", "release/1.x")
    git(checkout, "branch", "kandev/a-task")
    assert as_owner.get(f"/repositories/{repository.pk}/branches")["branches"] == ["main", "release/1.x"]
