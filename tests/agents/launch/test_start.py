import asyncio
import sys

import pytest

from kandev.acp.errors import AgentError
from kandev.acp.events import CapabilitiesChanged, Usage
from kandev.agents.launch.model_rule import ModelPolicy, ModelRefused, judge_change
from kandev.agents.launch.spec import McpEndpoint
from kandev.errors import Refusal
from tests.agents.launch.driving import marked

SWAP = "--swap=demo-costly=demo-cheap"
THREE = "--models=demo-cheap,demo-costly,spare"
UNAVAILABLE = {
    "not offered": (["--models=demo-cheap,spare"], "does not offer “demo-costly”"),
    "offered only loosely": (["--models=demo-cheap,spare,Demo-Costly,demo-costly-2"], "does not offer “demo-costly”"),
    "not in the models list": (["--legacy-models", "--models=demo-cheap,spare"], "does not offer “demo-costly”"),
    "refused": ([THREE, "--refuse=demo-costly"], "refused “demo-costly”"),
    "refused by set_model": ([THREE, "--legacy-models", "--refuse=demo-costly"], "refused “demo-costly”"),
    "swapped": ([THREE, SWAP], "reported “demo-cheap”"),
    "swapped after set_model": ([THREE, "--legacy-models", SWAP], "reported “demo-cheap”"),
}
unavailable = pytest.mark.parametrize(("flags", "reason"), UNAVAILABLE.values(), ids=UNAVAILABLE)


def refusal(demo, *flags, **fields):
    with pytest.raises(Refusal) as raised:
        demo.start(*flags, **fields)
    assert demo.prompted == []
    assert marked(demo.marker) == []
    return raised.value


@pytest.mark.parametrize("flags", [[], ["--legacy-models"]])
@pytest.mark.parametrize("fallback", [{}, {"fallback_model": "demo-cheap"}, {"auto_fallback": True}])
def test_an_available_model_runs_whatever_the_fallback(demo, flags, fallback):
    decision = demo.start(*flags, model="demo-costly", **fallback)
    assert demo.prompt("@model").models_used == ("demo-costly",)
    assert (decision.outcome, decision.requested, decision.effective) == ("as_requested", "demo-costly", "demo-costly")
    assert demo.prompted == [("demo-costly", "ask")]


@unavailable
def test_a_strict_profile_is_refused(demo, flags, reason):
    error = refusal(demo, *flags, model="demo-costly")
    assert isinstance(error, ModelRefused)
    assert (error.code, error.decision.outcome, error.decision.effective) == ("model_refused", "refused", "")
    for words in ("“Careful”", reason, "on offer: demo-cheap, spare", "Change the profile's model"):
        assert words in error.message


@unavailable
def test_a_named_fallback_runs(demo, flags, reason):
    decision = demo.start(*flags, model="demo-costly", fallback_model="spare")
    demo.prompt("@model")
    assert (decision.outcome, decision.effective, demo.prompted) == ("fallback", "spare", [("spare", "ask")])
    assert reason in decision.reason


@unavailable
def test_automatic_fallback_wins_over_a_named_one(demo, flags, reason):
    decision = demo.start(*flags, model="demo-costly", fallback_model="spare", auto_fallback=True)
    demo.prompt("@model")
    assert (decision.outcome, decision.effective) == ("auto_fallback", "demo-cheap")
    assert demo.prompted == [("demo-cheap", "ask")]
    assert reason in decision.reason


def test_an_unavailable_fallback_is_refused_with_both_reasons(demo):
    error = refusal(demo, "--refuse=demo-costly", model="gone", fallback_model="demo-costly")
    assert "does not offer “gone”. The agent refused “demo-costly”" in error.message


def test_an_agent_with_no_choice_of_model_is_refused_unless_the_profile_lets_it_choose(demo):
    assert "offers no choice of model" in refusal(demo, "--no-models", model="demo-cheap").message
    assert demo.start("--no-models", model="demo-cheap", auto_fallback=True).outcome == "auto_fallback"
    assert demo.start("--no-models").outcome == "agent_default"


def test_an_empty_model_is_the_agents_default(demo):
    decision = demo.start(fallback_model="demo-costly")
    assert (decision.outcome, decision.requested, decision.effective) == ("agent_default", "", "demo-cheap")


def test_a_resumed_session_gets_its_model_and_mode_again_and_replays_nothing(demo):
    demo.start(model="demo-costly", mode="auto")
    demo.prompt("@say first")
    demo.run(demo.agent.close())
    demo.events.clear()
    demo.start(model="demo-costly", mode="auto", resume_id=demo.agent.session_id)
    demo.prompt("@say second")
    assert demo.agent.resumed
    assert demo.said == "second"
    assert demo.prompted == [("demo-costly", "auto")] * 2
    assert demo.of(Usage)[-1].cost_usd == 0.5


def test_a_resumed_session_whose_model_has_gone_is_refused(demo):
    demo.start(model="demo-costly")
    demo.prompt("@say first")
    with pytest.raises(ModelRefused):
        demo.start("--models=demo-cheap", model="demo-costly", resume_id=demo.agent.session_id)


@pytest.mark.parametrize("flags", [[], ["--no-load"]])
def test_a_session_that_cannot_be_loaded_begins_anew(demo, flags):
    demo.start(*flags, resume_id="unknown")
    assert not demo.agent.resumed
    assert demo.agent.session_id not in ("", "unknown")


@pytest.mark.parametrize("flags", [[], ["--legacy-models"]])
def test_only_a_change_that_the_agent_makes_on_its_own_is_reported(demo, flags):
    decision = demo.start(*flags, model="demo-costly")
    demo.run(demo.agent.set_mode("auto"))
    demo.prompt("@switch demo-costly")
    assert demo.of(CapabilitiesChanged) == []
    demo.prompt("@switch demo-cheap")
    [change] = demo.of(CapabilitiesChanged)
    assert judge_change(ModelPolicy("demo-costly"), decision, change.capabilities.model).refused


@pytest.mark.parametrize(
    ("flags", "mode"),
    [
        ([], "yolo"),
        (["--refuse=auto"], "auto"),
        (["--swap=auto=ask"], "auto"),
        (["--legacy-models", "--swap=auto=ask"], "auto"),
    ],
)
def test_a_mode_that_cannot_be_had_fails_the_launch(demo, flags, mode):
    error = refusal(demo, *flags, mode=mode, auto_fallback=True)
    assert error.code == "mode_unavailable"
    assert f"“{mode}”" in error.message
    assert "ask, auto" in error.message


@pytest.mark.parametrize(("couple", "mode"), [("demo-costly=auto", "ask"), ("auto=demo-cheap", "auto")])
def test_model_and_mode_both_hold_when_setting_one_changes_the_other(demo, couple, mode):
    demo.start(f"--couple={couple}", model="demo-costly", mode=mode)
    demo.prompt("@model")
    assert demo.prompted == [("demo-costly", mode)]


def test_a_model_and_mode_that_exclude_each_other_fail_the_launch(demo):
    flags = ["--couple=demo-costly=auto", "--couple=ask=demo-cheap"]
    assert refusal(demo, *flags, model="demo-costly").code == "mode_unavailable"


def test_config_options_are_set(demo):
    demo.start(config_options={"effort": "high"})
    assert [(option.id, option.value) for option in demo.agent.capabilities.options] == [("effort", "high")]


@pytest.mark.parametrize("options", [{"effort": "huge"}, {"model": "demo-costly"}, {"mode": "auto"}])
def test_an_option_that_is_not_offered_fails_and_is_no_way_to_set_model_or_mode(demo, options):
    assert refusal(demo, config_options=options).code == "option_unavailable"


def test_a_missing_agent(demo):
    error = refusal(demo, command=["no-such-agent"])
    assert error.code == "agent_missing"
    assert "“no-such-agent” was not found. Install it" in error.message


def test_a_missing_folder_is_not_blamed_on_the_agent(demo):
    demo.folder /= "gone"
    assert "is gone" in refusal(demo).message


def test_a_signed_out_agent(demo):
    error = refusal(demo, "--signed-out")
    assert error.code == "agent_signed_out"
    assert "Sign in" in error.message
    assert error.message.endswith("No account is signed in.")


def test_a_silent_agent(demo, settings):
    settings.AGENT_START_SECONDS = 0.2
    error = refusal(demo, "--silent")
    assert error.code == "agent_silent"
    assert "did not answer “initialize” within 0.2 seconds" in error.message


def test_an_agent_that_exits_at_once_is_quoted_briefly_and_without_secrets(demo):
    program = r"import sys; sys.stderr.write('noise\n' * 200_000 + '\x1b[31mbad token t0ken\0'); sys.exit(3)"
    error = refusal(demo, command=[sys.executable, "-c", program], mcp=McpEndpoint("unused", "t0ken"))
    assert isinstance(error, AgentError)
    assert error.code == "agent_exited"
    assert "exited with code 3" in error.message
    assert error.message.endswith("noise\nbad token [secret]")
    assert len(error.message) < 500
    assert demo.events == []


def test_a_cancelled_launch_leaves_no_process(demo):
    async def cancel():
        launching = asyncio.create_task(demo.launch(demo.spec("--silent")))
        await demo.until(lambda: demo.groups)
        assert [process.pid for process in marked(demo.marker)] == demo.groups
        launching.cancel()
        await asyncio.wait([launching])
        return launching

    assert demo.run(cancel()).cancelled()
    assert marked(demo.marker) == []
