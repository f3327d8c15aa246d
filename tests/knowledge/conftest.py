import pytest

from tests.knowledge.desk import open_desk


@pytest.fixture
def desk(local_aws):
    with open_desk(local_aws) as desk:
        yield desk
    assert not desk.slack.violations
