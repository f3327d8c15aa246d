"""A seeded sample of the points that `make soak` tries."""

import random

import pytest

from tests.soak.scenarios import SCENARIOS
from tests.soak.tap import Harm
from tests.soak.trial import attempt, points


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_promise_holds_wherever_a_call_goes_wrong(local_aws, scenario):
    every = sorted(points(local_aws, scenario), key=str)
    # Posting is where a reply is lost or doubled, so one point is always there.
    posting = [point for point in every if "chat." in point.call.name]
    seeded = random.Random(scenario)
    sample = [seeded.choice(posting), seeded.choice([each for each in every if each.is_distinct])]
    assert [point for point in sample if attempt(local_aws, point).struck]


@pytest.mark.parametrize("stalls_in", [".outcome .sending", "GetSecretValue"])
def test_a_worker_that_wakes_after_losing_its_lease_starts_no_step(local_aws, stalls_in):
    *_, point = [
        point
        for point in points(local_aws, "whole_answer")
        if point.harm is Harm.STALLED and point.call.name.endswith(stalls_in)
    ]
    assert attempt(local_aws, point).struck
