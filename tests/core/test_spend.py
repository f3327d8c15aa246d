from datetime import datetime

import pytest

from deskmate.core.spend import Usage, cost, month

MILLION = 1_000_000


@pytest.mark.parametrize(
    ("kind", "dollars"), [("input", 2), ("output", 10), ("cache_write", 2.5), ("cache_read", 0.2)]
)
def test_each_kind_of_token_has_its_price(kind, dollars):
    assert cost("claude-sonnet-5-6", Usage(**{kind: MILLION})) == pytest.approx(dollars)


def test_a_providers_prefix_keeps_the_price_and_an_unlisted_model_gets_the_highest():
    usage = Usage(input=MILLION)
    assert cost("anthropic.claude-opus-5-6", usage) == 4
    assert cost("claude-next", usage) == cost("claude-fable-5-1", usage) == 10


def test_a_web_search_costs_a_cent():
    assert cost("claude-sonnet-5-6", Usage(), web_searches=3) == pytest.approx(0.03)


def test_months_turn_in_utc():
    assert month(datetime.fromisoformat("2027-02-01T00:30+01:00").timestamp()) == "2027-01"
