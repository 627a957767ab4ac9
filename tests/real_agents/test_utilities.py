"""A utility call through a real agent."""


def test_a_commit_message_is_written_by_the_bound_model(api, agent, make_profile, model_log):
    api.patch("/user/settings", default_utility_agent_profile_id=make_profile("Usual", "scripted-cheap")["id"])
    bound = make_profile("Bound", "scripted-costly")
    api.patch("/utility/agents/builtin-commit-message", agent_profile_id=bound["id"])

    call = api.post("/utility/execute", utility_agent_id="builtin-commit-message", git_diff="@say Add a discount")

    assert (call["error"], call["response"]) == ("", "Add a discount")
    assert call["model"] == agent.model_prefix + "scripted-costly"
    [request] = [request for request in model_log() if not request["side"]]
    assert request["model"] == "scripted-costly"
    assert not [name for name in request["tools"] if "kandev" in name]
