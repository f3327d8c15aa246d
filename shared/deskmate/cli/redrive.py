"""`deskmate redrive`: what became of each dead-lettered conversation."""

from deskmate.aws.dead_letters import DeadLetters
from deskmate.aws.queue import TurnQueue
from deskmate.cli.deployment import Deployment
from deskmate.cli.output import say
from deskmate.manage.redrive import Fate, redrive

_WORDS = {
    Fate.WOKEN: "queued to run again.",
    Fate.RUNNING: "a worker has it now, so it was left alone.",
    Fate.HELD: "only wakes between Agents are waiting, and they run when the turn cap allows.",
    Fate.RETRIED: "its sender was told that it failed. It runs again within two minutes.",
    Fate.ALREADY_RETRIED: "not run again, because it has been retried already.",
    Fate.WROTE: "not run again, because it had begun to make changes. The notice lists them, and "
    "its sender can press Retry.",
    Fate.OVERTAKEN: "not run again, because the conversation was stopped, muted or reset since.",
    Fate.SETTLED: "nothing to run. Its turn has ended, and left no message to send again.",
    Fate.UNREADABLE: "discarded, because it names no conversation.",
}


def run(deployment: Deployment) -> None:
    aws, stack = deployment.aws, deployment.stack
    letters = DeadLetters(aws, stack.dead_letter_queue_url)
    for conversation, fate in redrive(letters, TurnQueue(aws, stack.queue_url)):
        say(f"{conversation or 'A message'}: {_WORDS[fate]}")
    say("No more dead letters are waiting.", "green")
