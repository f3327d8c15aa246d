import socket
import traceback
from contextlib import closing

import pytest

from deskmate.core.steps import Abandoned, TextArrived
from deskmate.model.claude import Claude
from deskmate.model.providers import AnthropicApi
from deskmate.model.request import Interrupted, ModelCause, ModelError
from deskmate.playground.model.script import Fail, Pause, Turn
from tests.model.talk import MODEL, ask

FOREVER = 3600
BREAKS = {
    "cut": ModelCause.CUT_OFF,
    "closed": ModelCause.CUT_OFF,
    "overloaded": ModelCause.OVERLOADED,
}


def cause_of(action, *arguments, **options):
    with pytest.raises(ModelError) as caught:
        action(*arguments, **options)
    return caught.value.cause


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        (Fail(400), ModelCause.REJECTED),
        (Fail(400, error_code="request_body_too_large_after_decoding"), ModelCause.TOO_LARGE),
        (Fail(401), ModelCause.CREDENTIALS),
        (Fail(402), ModelCause.SPEND_LIMIT),
        (Fail(403), ModelCause.CREDENTIALS),
        (Fail(404), ModelCause.UNKNOWN_MODEL),
        (Fail(413), ModelCause.TOO_LARGE),
        (Fail(429), ModelCause.RATE_LIMITED),
        (Fail(429, error_code="enforced_spend_limit_reached"), ModelCause.SPEND_LIMIT),
        (Fail(429, error_code="contract_spend_limit_reached"), ModelCause.SPEND_LIMIT),
        (Fail(500), ModelCause.OVERLOADED),
        (Fail(529), ModelCause.OVERLOADED),
    ],
)
def test_each_http_error_has_its_cause(model, claude, failure, cause):
    model.script(failure)
    assert cause_of(ask, claude) == cause
    assert len(model.requests) == 1


def test_an_error_repeats_nothing_that_the_provider_said(model, claude):
    model.script(Fail(400, message="a private remark"))
    with pytest.raises(ModelError) as caught:
        ask(claude)
    assert "private" not in "".join(traceback.format_exception(caught.value))


def test_a_passing_overload_is_retried(model, claude):
    model.script(Fail(529, retry=True), Fail(429, retry=True), "Here.")
    assert ask(claude).text == "Here."


@pytest.mark.parametrize("ending", BREAKS)
def test_a_stream_that_breaks_unseen_is_retried_once(model, claude, ending):
    model.script(Turn(ending=ending), "Here.", Turn(ending=ending), Turn(ending=ending))
    assert ask(claude).text == "Here."
    assert cause_of(ask, claude) == BREAKS[ending]
    assert len(model.requests) == 4


@pytest.mark.parametrize("ending", BREAKS)
def test_a_stream_that_breaks_after_text_is_never_repeated(model, claude, ending):
    model.script(Turn("Half an", ending=ending))
    assert cause_of(ask, claude) == BREAKS[ending]
    assert len(model.requests) == 1


def test_a_closed_port_is_unreachable():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        with closing(Claude(AnthropicApi(lambda: "key", url))) as claude:
            assert cause_of(ask, claude) == ModelCause.UNREACHABLE


@pytest.mark.parametrize("key", ["", "wrong", "two\nlines", "clé"])
def test_a_bad_key_is_named_as_the_cause(model, key):
    with closing(Claude(AnthropicApi(lambda: key, model.url))) as claude:
        assert cause_of(claude.check, MODEL) == cause_of(ask, claude) == ModelCause.CREDENTIALS


def test_a_model_is_checked_without_a_message(model, claude):
    claude.check(MODEL)
    for name in ("claude-nope", "a/b?c", "..", ""):
        assert cause_of(claude.check, name) == ModelCause.UNKNOWN_MODEL
    assert cause_of(ask, claude, model="claude-nope") == ModelCause.UNKNOWN_MODEL
    assert model.requests == []


def test_a_call_interrupted_beforehand_sends_nothing(model, claude):
    with pytest.raises(Interrupted):
        ask(claude, interrupted=lambda: True)
    assert model.connections == 0


@pytest.mark.parametrize(("latency", "response"), [(FOREVER, "Late."), (0, Pause(FOREVER))])
def test_interrupting_a_silent_model_hangs_up(model, claude, latency, response):
    model.latency = latency
    model.script(response, "Next.")
    with pytest.raises(Interrupted):
        ask(claude, interrupted=lambda: bool(model.requests))
    assert model.requests[0].abandoned.wait(30)
    model.latency = 0
    assert ask(claude).text == "Next."


def test_a_back_off_can_be_interrupted(model, claude):
    model.script(Fail(429, retry=True, retry_after=FOREVER))
    polls = iter(range(4, -1, -1))
    with pytest.raises(Interrupted):
        ask(claude, interrupted=lambda: bool(model.requests) and not next(polls, 0))
    assert len(model.requests) == 1


def test_nothing_is_relayed_after_an_interruption(model, claude):
    model.script(["A long answer", Pause(FOREVER)])
    seen = []
    with pytest.raises(Interrupted):
        ask(claude, on_event=seen.append, interrupted=lambda: bool(seen))
    assert [type(event) for event in seen] == [TextArrived, Abandoned]
    assert model.requests[0].abandoned.wait(30)


def test_a_fault_in_the_listener_hangs_up_and_is_not_hidden(model, claude):
    model.script(["Some", Pause(FOREVER)])
    with pytest.raises(ZeroDivisionError):
        ask(claude, on_event=lambda _: 1 / 0)
    assert model.requests[0].abandoned.wait(30)
