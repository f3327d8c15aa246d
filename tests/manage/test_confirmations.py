import json

from deskmate.playground.model.script import Use
from tests.scenarios.workspace import Workspace


def test_the_system_agents_change_is_confirmed_under_its_reply(local_aws):
    sales = {"handle": "sales", "name": "Sales", "instructions": "Sell."}
    with Workspace(local_aws, team="agents: []") as workspace:
        workspace.model.script(Use("create_agent", sales), "Very well.")
        [reply] = workspace.say("ines", "#billing", "@Deskmate make Sales").replies()
    assert '"Created @sales."' in json.dumps(reply.blocks)
