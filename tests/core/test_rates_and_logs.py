import logging

from kandev.core.logs import Formatter
from kandev.core.rates import RateLimit


def test_a_burst_passes_then_only_the_steady_rate_and_other_addresses_are_not_held_up():
    limit = RateLimit(per_second=4)
    assert sum(limit.allows("a", 0) for _ in range(100)) == 40
    assert limit.allows("b", 0)
    assert sum(limit.allows("a", 2) for _ in range(100)) == 8


def test_a_log_line_holds_no_token_link_or_password():
    text = f"kdv_abc kds_d-e /sign-in/{'x' * 43}/ https://me:pw@host/a Bearer zzz /sign-in/"
    line = Formatter().format(logging.makeLogRecord({"msg": text}))
    assert line.endswith("[secret] [secret] /sign-in/[secret]/ https://[secret]@host/a Bearer [secret] /sign-in/")
