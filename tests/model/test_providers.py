from contextlib import closing

import pytest

from deskmate.model.claude import Claude
from deskmate.model.providers import AnthropicApi, Bedrock
from deskmate.model.request import ModelCause, ModelError
from deskmate.playground.model.script import Fail, Turn, Use
from tests.model.talk import LOOKUP, MODEL, after, ask, user


@pytest.fixture
def bedrock(local_aws, model):
    model.bedrock_routing = "eu"
    with closing(Claude(Bedrock("eu", model.url))) as claude:
        yield claude
    assert not model.violations


def test_a_tool_loop_runs_on_bedrock_with_a_signature_and_no_key(bedrock, model):
    model.script(["Looking.", Use("lookup", {"order": 17})], "Found it: é\N{PARTY POPPER}")
    step = ask(bedrock, user("Where is 17?"))
    assert step.calls[0].arguments == {"order": 17}
    last = ask(bedrock, user("Where is 17?"), *after(step))
    assert last.content[-1]["text"] == "Found it: é\N{PARTY POPPER}"
    assert [request.model for request in model.requests] == [MODEL, MODEL]


def test_web_search_is_offered_only_where_the_provider_has_it(bedrock, claude, model):
    tools = [LOOKUP, {"type": "web_search_20260318", "name": "web_search"}]
    ask(bedrock, tools=tools)
    ask(claude, tools=tools)
    assert [request.tools for request in model.requests] == [["lookup"], ["lookup", "web_search"]]


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (Fail(429), ModelCause.RATE_LIMITED),
        (Fail(503), ModelCause.OVERLOADED),
        (Turn("Half an", ending="overloaded"), ModelCause.OVERLOADED),
        (Turn("Half an", ending="cut"), ModelCause.CUT_OFF),
    ],
)
def test_bedrocks_failures_have_the_usual_causes(bedrock, model, response, cause):
    model.script(response)
    with pytest.raises(ModelError, match=cause):
        ask(bedrock)


def test_a_check_on_bedrock_asks_for_one_token_and_notices_a_refusal(bedrock, model):
    bedrock.check(MODEL)
    assert model.requests[0].body["max_tokens"] == 1
    with pytest.raises(ModelError, match=ModelCause.REJECTED):
        bedrock.check("claude-none")
    model.aws_keys = ("local", "another secret")
    with pytest.raises(ModelError, match=ModelCause.CREDENTIALS):
        bedrock.check(MODEL)


@pytest.mark.parametrize("cached", ["sk-ant-revoked", ""])
def test_a_refused_key_is_read_again_within_the_same_call(model, cached):
    keys = [cached]

    def fresh_key():
        keys.append(model.api_key)
        return keys[-1]

    with closing(Claude(AnthropicApi(lambda: keys[-1], model.url, fresh_key))) as claude:
        assert ask(claude).stop_reason == "end_turn"
        ask(claude)
    assert len(keys) == 2
