"""Reads the actors' private state: who took a step, and the little of it that a reader needs."""

from collections.abc import Mapping
from contextlib import suppress

from tools.model.words import PRIVATE, block_name, is_blank, listed, plain
from tools.tla.values import State, Value

_ASLEEP = "asleep"


def _entries(state: State) -> dict[str, Value]:
    actors = state.get(PRIVATE)
    if not isinstance(actors, Mapping):
        return {}
    return {plain(a): me if isinstance(me, Mapping) else {"": me} for a, me in actors.items()}


def sleepers(state: State) -> int:
    return sum(not is_blank(me.get(_ASLEEP)) for me in _entries(state).values())


class ActorChanges:
    """The difference that one step makes to `actor`."""

    def __init__(self, before: State, after: State) -> None:
        self._old, self._new = _entries(before), _entries(after)
        changed = [a for a, me in self._new.items() if self._old.get(a, me) != me]
        self.woken = [a for a in changed if self._only_woken(a)]
        movers = [a for a in changed if a not in self.woken]
        self.mover = movers[0] if len(movers) == 1 else None

    def _only_woken(self, actor: str) -> bool:
        old, new = self._old[actor], self._new[actor]
        return is_blank(new.get(_ASLEEP, True)) and {**old, _ASLEEP: new[_ASLEEP]} == new

    def remarks(self) -> list[str]:
        """Sleeping, waking and leaving, which others can notice."""
        said = [f"wakes {actor}" for actor in self.woken]
        if self.mover is None:
            return said
        old, new = self._old[self.mover], self._new[self.mover]
        if is_blank(old.get(_ASLEEP)) and not is_blank(new.get(_ASLEEP)):
            said.append(f"asleep on {_channel(new[_ASLEEP])}".removesuffix(" on TRUE"))
        if old.get("status") != new.get("status"):
            said.append(plain(new.get("status")))
        return said

    def ends_call(self) -> bool:
        if self.mover is None:
            return False
        old, new = self._old[self.mover], self._new[self.mover]
        left = old.get("todo") and not new.get("todo") and is_blank(new.get(_ASLEEP))
        return bool(left) and new.get("status") != "exited"

    def subject(self) -> str:
        """What a step that changed nothing else was about, if the task list tells."""
        if self.mover is not None:
            with suppress(LookupError, TypeError, AttributeError):
                return _subject(self._old[self.mover], self._new[self.mover])
        return ""


def _subject(old: Value, new: Value) -> str:
    if gained := new["delivered"] - old["delivered"]:
        return listed("buffer", sorted(gained))
    # A call may start with a task, such as taking a handle, that does not say what it is for.
    task = (old["todo"] or sorted(new["todo"], key=lambda task: not task["buffers"]))[0]
    if not is_blank(task["channel"]):
        return _channel(task["channel"]) + (
            " has changed, so it stays awake" if task["op"] == "Sleep" else ""
        )
    if task["handles"]:
        return listed("handle", task["handles"])
    if task["buffers"]:
        return listed("buffer", task["buffers"])
    if task.get("pages"):
        return listed("buffer", [page["buffer"] for page in task["pages"]])
    want = (new if is_blank(old["want"]) else old)["want"]["tag"]
    return "" if is_blank(want) else block_name(want)


def _channel(channel: Value) -> str:
    if isinstance(channel, tuple):
        kind, *name = channel
        return f"{plain(kind)} {''.join(plain(part) for part in name if part)}"
    return plain(channel)
