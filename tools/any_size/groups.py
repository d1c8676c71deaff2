"""The groups of properties that spec/invariants/ defines."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Subject:
    """A specification. One with a `prefix` watches Protocol: it has variables of its own, and puts
    that before the names Types, Init and Next."""

    module: str  # has the specification and the invariants
    with_bugs: str  # has the scripts and bugs of `model` too
    model: str
    prefix: str = ""


PROTOCOL = Subject("AnySize", "LargeBugs", "Bugs")
PEEKING = Subject("AnyPeek", "PeekBugs", "PeekModel", "Peeking")


@dataclass(frozen=True)
class Group:
    """`helpers` is proved from itself and from the helpers of the groups that are `assumed`, and
    `properties` follows from them all, by way of `lemmas`. The first group about a subject also
    proves the types of its variables."""

    claim: str
    helpers: str
    properties: str
    assumed: Sequence[str] = ()
    lemmas: str = ""
    cost: float = 45
    subject: Subject = PROTOCOL


GROUPS = {
    "ownership": Group(
        "One claim a buffer; pins balance; no frame is reused under IO; references stay meaningful",
        "OwnershipHelpers",
        "OwnershipProperties",
        cost=160,
    ),
    "wake-ups": Group(
        "No wake-up is lost, and locks balance", "WakeUpHelpers", "WakeUpProperties", ["ownership"]
    ),
    "pages": Group(
        "A delivered page is the right block and is not stale; no page goes before its log",
        "PageHelpers",
        "PageProperties",
        ["ownership"],
    ),
    "checkpoints": Group(
        "No update is lost, and a finished checkpoint survives a crash",
        "CheckpointHelpers",
        "CheckpointProperties",
        ["ownership", "wake-ups", "pages"],
        cost=90,
    ),
    "deadlock": Group(
        "No deadlock: each wait leads to a step of the library, the device or a host's duty",
        "DeadlockHelpers",
        "DeadlockProperties",
        ["ownership", "wake-ups"],
        lemmas="DeadlockLemmas",
        cost=130,
    ),
    "peeks": Group(
        "A peek that holds saw one whole version of its block, and the current one",
        "PeekHelpers",
        "PeekProperties",
        ["ownership", "wake-ups", "pages"],
        cost=30,
        subject=PEEKING,
    ),
}
