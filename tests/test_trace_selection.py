"""The runs that are picked for TLC include those with an action that has no trace point."""

import pytest

from tools.conformance import choices, selection
from tools.conformance.events import Event
from tools.conformance.traces import Run, Shape

WINDOW = "PinFrame IssueWrite EndWindow SubmitStaged"
# The second run of each pair has no two successive actions that the first lacks.
COMMON_AND_RARE = {
    "a window that is cut": (
        f"AddCompanions {WINDOW} ConfirmWrite SubmitStaged PinFrame Return",
        f"AddCompanions {WINDOW} {WINDOW} ConfirmWrite",
    ),
    "a write that runs out of descriptors": (
        "EndOutputClaim Unpin Return Unpin CallCloseFile",
        "EndOutputClaim Unpin CallCloseFile",
    ),
}


def run_of(actions):
    events = [Event(action, 0) for action in ["NextRun", *actions.split()]]
    return Run(Shape("sync", 1, 1, 1), choices.completed(events, writes=True), "passed")


@pytest.mark.parametrize("kind", COMMON_AND_RARE)
def test_a_run_whose_only_news_is_a_choice_is_picked(kind):
    common, rare = map(run_of, COMMON_AND_RARE[kind])
    assert selection.novel([common, common, rare]) == [common, rare]
