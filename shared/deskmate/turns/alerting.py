"""Warning one person in a DM, once, whatever crashes: the refresher finishes what was begun."""

from deskmate.aws.telemetry import logger
from deskmate.slack.api import SlackError
from deskmate.slack.notices import Once, dm_with, post
from deskmate.store import alerts, due
from deskmate.store.alerts import Alert, AlertItem
from deskmate.store.table import Key
from deskmate.turns.services import Services


def warn(services: Services, alert_id: str, person: str, text: str) -> None:
    """Safe to repeat with the same id, so call it before the write that ends the need for it."""
    alert = Alert(alert_id, person, text, services.clock())
    if alerts.add(alert):
        _send(services, alert, tried=None)


def try_again(services: Services, key: Key[AlertItem]) -> None:
    if item := due.take(key):
        _send(services, item.alert, tried=(item.alert.at, services.clock()))


def _send(services: Services, alert: Alert, tried: tuple[float, float] | None) -> None:
    slack = services.slack
    try:
        post(slack, dm_with(slack, alert.person), None, alert.text, once=Once(alert.id, tried))
    except SlackError as error:
        logger.warning("notice_not_sent", extra={"method": error.method, "code": error.code})
        if error.passing:
            return
    alerts.close(alert)
