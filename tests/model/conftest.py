from contextlib import closing

import pytest

from deskmate.model.claude import Claude
from deskmate.model.providers import AnthropicApi


@pytest.fixture
def claude(model):
    with closing(Claude(AnthropicApi(lambda: model.api_key, model.url))) as claude:
        yield claude
