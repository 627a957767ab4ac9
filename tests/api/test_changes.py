def test_from_changes_through_a_review_to_a_follow_up(api):
    profile = api.profile("Reviewer", model="demo-cheap", auto_approve=True)
    task = api.run(api.workspace(), profile, "@write a.py x = 1\\ny = 2\\n")
    path = f"/tasks/{task['id']}"
    [file] = api.get(f"{path}/changes")["files"]
    assert (file["path"], file["status"], file["added"], file["viewed"]) == ("a.py", "added", 2, False)
    api.call("POST", f"{path}/changes/viewed", {"path": "a.py", "version": file["version"]})
    assert api.get(f"{path}/changes")["files"][0]["viewed"]
    assert [line["text"] for line in api.get(f"{path}/changes/patch?path=a.py&offset=1")["lines"]] == ["x = 1", "y = 2"]

    api.patch(path, description="@say a.py:2: Name it better")
    api.patch("/user/settings", default_utility_agent_profile_id=profile["id"])
    [found] = api.post(f"{path}/review")["comments"]
    api.patch("/user/settings", default_utility_agent_profile_id=None)
    assert (found["quote"], found["text"], found["reviewer"]) == ("y = 2", "Name it better", "Reviewer · demo-cheap")
    assert api.send("POST", f"/api/v1{path}/review")[0] == 409

    api.call("DELETE", f"/comments/{found['id']}")
    mine = api.call("POST", f"{path}/comments", {"path": "a.py", "line": 1, "text": "First"})
    api.patch(f"/comments/{mine['id']}", text="@say Done")
    assert api.post(f"{path}/comments/send")["text"].endswith("a.py:1\n> x = 1\n\n@say Done")
    assert [bool(one["sent_at"]) for one in api.get(f"{path}/comments")["comments"]] == [True]
