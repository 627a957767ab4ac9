def test_comments_that_another_model_wrote_say_so(api):
    profile = api.profile("Falls back in review", model="demo-costly", auto_approve=True)
    api.patch("/user/settings", default_utility_agent_profile_id=profile["id"])
    task = api.run(api.workspace(), profile, "@write a.txt x")
    api.patch(f"/tasks/{task['id']}", description="Build it.\n@fallback demo-cheap\n@say a.txt:1: Name it better")

    [comment] = api.post(f"/tasks/{task['id']}/review")["comments"]
    assert comment["reviewer"] == "Falls back in review · demo-cheap (a fallback)"
