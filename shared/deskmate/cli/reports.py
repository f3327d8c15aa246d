"""`deskmate agents`, `runs`, `usage` and `export`: reading a deployed team."""

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

import typer

from deskmate.cli.deployment import Deployment
from deskmate.cli.output import BAD_INPUT, fail, progress, say, show_json, show_table, warn
from deskmate.core.runs import Run
from deskmate.manage import config
from deskmate.manage.export import as_data
from deskmate.manage.export import export as as_yaml
from deskmate.manage.operations.manager import Manager
from deskmate.store.runs import Tally

_PAGE = 500
_EXPORTING = "Reading the team"
_EXPORTED_FILE = "deskmate.yaml"


def agents(deployment: Deployment, *, as_json: bool) -> None:
    rows = [
        {
            "handle": agent.handle,
            "name": agent.name,
            "state": agent.state,
            "model": agent.model,
            "channels": [channel for channel in agent.grants if agent.works_in(channel)],
            "pending": [channel for channel in agent.grants if not agent.works_in(channel)],
            "connections": list(agent.accounts),
            "mentionable": agent.group_id is not None,
            "id": agent.id,
            "creator": agent.creator,
            "revision": agent.revision,
        }
        for agent in deployment.manager().agents.all()
    ]
    if as_json:
        show_json(rows)
    else:
        columns = ("handle", "name", "state", "model", "channels", "pending", "connections")
        advice = "There are no Agents yet. Create some with `deskmate apply`."
        show_table(rows, columns, if_empty=advice)


def runs(deployment: Deployment, handle: str | None, limit: int, *, as_json: bool) -> None:
    manager = deployment.manager()
    agent_id, before = manager.agents.id_of(handle) if handle else None, None
    found: list[Run] = []
    with progress("Reading runs") as step:
        while len(found) < limit:
            page = manager.records.runs(before, min(limit - len(found), _PAGE), agent_id)
            found += page.items
            step(f"Reading runs ({len(found)}/{limit})")
            if (before := page.next) is None:
                break
    if as_json:
        show_json(found)
        return
    handles = _handles(manager)
    rows = [
        {
            "started (UTC)": f"{datetime.fromtimestamp(run.started, UTC):%Y-%m-%d %H:%M:%S}",
            "agent": handles.get(run.agent, run.agent),
            "asked by": run.requester,
            "ending": " ".join(filter(None, (run.ending, run.cause))),
            "seconds": f"{run.seconds:.1f}",
            "cost": f"${run.meter.cost:.4f}",
            "id": run.id,
        }
        for run in found
    ]
    show_table(rows, if_empty="There are no runs in the last 90 days.")


def usage(deployment: Deployment, month: str | None, *, as_json: bool) -> None:
    manager = deployment.manager()
    used, caps = manager.records.usage(month), manager.workspace.get().caps
    team = {agent.id: agent for agent in manager.agents.all()}
    whole = used.workspace
    agents = [
        {
            "agent": team[total.id].handle if total.id in team else total.id,
            "runs": total.runs,
            "cost": total.cost,
            "cap": team[total.id].monthly_cap if total.id in team else None,
            "up": used.votes.get(total.id, Tally()).up,
            "down": used.votes.get(total.id, Tally()).down,
        }
        for total in used.agents
    ]
    people = [
        {
            "person": t.id,
            "runs": t.runs,
            "cost": t.cost,
            "cap": caps.of_person(t.id),
        }
        for t in used.people
    ]
    summary = {
        "month": used.month,
        "runs": whole and whole.runs,
        "cost": whole and whole.cost,
        "cap": caps.workspace,
    }
    if as_json:
        show_json(summary | {"agents": agents, "people": people})
        return
    show_table([summary])
    for rows in filter(None, (agents, people)):
        say("")
        show_table(rows)


def export(folder: Path | None, *, as_json: bool) -> None:
    if as_json and folder:
        fail("Give --json or --folder, not both.", BAD_INPUT)
    if as_json:
        with progress(_EXPORTING) as step:
            team = as_data(step)
        show_json(team)
        return
    files: dict[str, str] = {}
    with progress(_EXPORTING) as step:
        text = as_yaml(step, files if folder else None)
    if folder:
        _write({_EXPORTED_FILE: text} | files, folder)
        say(f"Wrote {folder / _EXPORTED_FILE}.")
    else:
        # As bytes, so that the file is UTF-8 whatever the console's encoding.
        typer.echo(data := text.encode(), nl=False)
        if len(data) > config.MOST_BYTES:
            warn("This is too large for `deskmate apply`. Export with --folder instead.")


def _write(files: Mapping[str, str], folder: Path) -> None:
    try:
        if folder.exists() and any(folder.iterdir()):
            fail(f"{folder} is not empty. Name a new folder.", BAD_INPUT)
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text.encode())
    except OSError as error:
        fail(f"{error.filename} cannot be written: {error.strerror}.")


def _handles(manager: Manager) -> dict[str, str]:
    return {each.agent_id: handle for handle, each in manager.workspace.get().handles.items()}
