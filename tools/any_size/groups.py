"""The groups of properties that spec/invariants/AnySize.tla defines."""

from collections.abc import Sequence
from dataclasses import dataclass

MODULE = "AnySize"


@dataclass(frozen=True)
class Group:
    """`helpers` is proved from itself and from the helpers of the groups that are `assumed`, and
    `properties` follows from them all, by way of `lemmas`. A group that assumes none also proves
    Types."""

    claim: str
    helpers: str
    properties: str
    assumed: Sequence[str] = ()
    lemmas: str = ""
    cost: float = 45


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
}
