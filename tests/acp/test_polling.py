from collections import Counter

import pytest

from kandev.acp.polling import MAX_INTERVALS, POLL_SECONDS, Poller
from kandev.core.live import hub

NOW = 100.01


def intervals(pauses):
    return Counter(round((pause + 0.01) / POLL_SECONDS) for pause in pauses)


def test_unwatched_agents_take_turns_and_a_watched_one_never_waits_behind_them():
    poller = Poller()
    assert intervals(poller.pause(NOW, watched=False) for _ in range(25)) == {1: 10, 2: 10, 3: 5}
    assert poller.pause(NOW, watched=True) == pytest.approx(0.04)


def test_no_number_of_agents_waits_long_or_holds_up_those_that_come_later():
    poller = Poller()
    assert max(intervals(poller.pause(NOW, watched=False) for _ in range(1000))) == MAX_INTERVALS
    assert poller.pause(NOW + 1, watched=False) == pytest.approx(0.04)


def test_a_task_is_watched_while_a_stream_follows_it_or_all():
    with hub.watching(["a"]), hub.watching([""]):
        assert (hub.is_watched("a"), hub.is_watched("b")) == (True, False)
        with hub.watching(None):
            assert hub.is_watched("b")
    assert not hub.is_watched("a")
