from kandev.agents.launch.probe import probe_agent
from kandev.agents.services import catalogue_agent
from kandev.core.records import update


def test_a_probe_stores_what_the_agent_offers_and_sends_no_prompt(db, tmp_path):
    agent = catalogue_agent("demo")
    probe_agent(update(agent, command=[*agent.argv, "--log", str(tmp_path / "log")]))
    agent.refresh_from_db()
    assert agent.models[0] == {
        "id": "demo-cheap",
        "name": "demo-cheap",
        "description": "Scripted. Pretends to be cheap.",
    }
    assert [mode["id"] for mode in agent.modes] == ["ask", "auto"]
    assert [choice["id"] for choice in agent.options[0]["choices"]] == ["low", "high"]
    assert (agent.version, agent.probe_error) == ("1.0", "")
    assert agent.probed_at
    assert not (tmp_path / "log").exists()


def test_a_failed_probe_keeps_the_lists_and_the_next_one_clears_the_error(db):
    agent = probe_agent(catalogue_agent("demo"))
    probe_agent(update(agent, command=[*agent.argv, "--signed-out"]))
    assert (agent.probe_code, len(agent.models)) == ("agent_signed_out", 2)
    assert "not signed in" in agent.probe_error
    probe_agent(update(agent, command=[]))
    assert (agent.probe_code, agent.probe_error) == ("", "")
