"""Recording a finished turn, charging its cost, and warning owners as a cap comes near."""

from dataclasses import replace

from deskmate.core import notices
from deskmate.core.runs import Run
from deskmate.core.spend import WARNING_SHARE, Allowance, month
from deskmate.slack.blocks import inert
from deskmate.store import runs, spend
from deskmate.turns import alerting
from deskmate.turns.outcome import Outcome
from deskmate.turns.turn import Turn


def account_for(turn: Turn, outcome: Outcome) -> None:
    ticket, cost = turn.ticket, outcome.meter.cost
    run = Run(
        id=turn.claim.id,
        started=turn.claim.started,
        seconds=round(turn.services.clock() - turn.claim.started, 3),
        agent=ticket.agent,
        model=turn.author.model,
        requester=ticket.sender,
        channel=ticket.place.channel,
        root=ticket.root,
        woken_by=ticket.cause,
        ending=outcome.ending,
        cause=outcome.cause,
        meter=outcome.meter,
    )
    allowances = turn.clearance.allowances.get(ticket.agent, ())
    # Totals are sums, so only the attempt that records the run adds to them.
    if runs.record(run) and cost:
        spend.charge_day(ticket.agent, cost)
        allowances = tuple(replace(a, spent=spend.charge(a.payer, a.id, cost)) for a in allowances)
    # Any attempt may warn, since the one that charged may have died before it did.
    for allowance in allowances if cost else ():
        _warn_if_near(turn, allowance)


def _warn_if_near(turn: Turn, allowance: Allowance) -> None:
    payer, payer_id, cap = allowance.payer, allowance.id, allowance.cap
    if not cap or allowance.spent < cap * WARNING_SHARE or spend.has_warned(payer, payer_id, cap):
        return
    names = {"agent": turn.agent.name, "person": turn.clearance.person.name}
    text = notices.cap_near(inert(names.get(payer, "This workspace")), allowance)
    alert_id = f"cap {month(turn.services.clock())} {payer} {payer_id} {cap}"
    for owner in turn.clearance.workspace.owners:
        alerting.warn(turn.services, alert_id, owner, text)
    spend.note_warned(payer, payer_id, cap)
