"""What each of the soak's processes does with a point."""

import os
import traceback
from functools import cache

from deskmate.aws.telemetry import logger
from deskmate.playground.cloud.aws import LocalAws
from tests.soak.trial import attempt


@cache
def local_aws():
    """Each process has its own, until it ends."""
    logger.registered_handler.setLevel("CRITICAL")
    os.environ["POWERTOOLS_METRICS_DISABLED"] = "true"
    return LocalAws().__enter__()


def result_of(point):
    try:
        return "held" if attempt(local_aws(), point).struck else "not reached"
    except Exception as error:  # noqa: BLE001 (one point's boundary: the rest still run)
        where = traceback.extract_tb(error.__traceback__)[-1].line
        print(f"BROKEN {point}\n    {where}\n    {error!r:.600}", flush=True)
        return "BROKEN"
