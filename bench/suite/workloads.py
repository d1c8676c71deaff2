"""Lists of blocks. Each is seeded, and its length is in proportion to the file's blocks."""

import random
from collections.abc import Callable, Iterable, Iterator

FULL_SIZE = 65_536


def scaled(count: int, blocks: int) -> int:
    """`count` is for a file of FULL_SIZE blocks."""
    return max(1, count * blocks // FULL_SIZE)


def _repeat(blocks: int, _: random.Random) -> Iterator[int]:
    """A window of four blocks that slides by one, so each is wanted again while being read."""
    for start in range(1, scaled(10_000, blocks) + 1):
        yield from range(start, start + 4)


def _index(blocks: int, source: random.Random) -> Iterator[int]:
    """Ten visits among eight neighbours, then a jump."""
    for _ in range(scaled(4_000, blocks)):
        first = source.randrange(blocks - 8)
        for _ in range(10):
            yield first + source.randrange(8)


def _interleaved(blocks: int, _: random.Random) -> Iterator[int]:
    """Four scans, of a quarter of the file each, that take turns."""
    quarter = blocks // 4
    for step in range(quarter):
        yield from range(step, 4 * quarter, quarter)


def _skewed(blocks: int, source: random.Random) -> list[int]:
    """Zipf's law, with the popular blocks anywhere in the file."""
    by_rank = source.sample(range(blocks), blocks)
    weights = [1 / rank for rank in range(1, blocks + 1)]
    return source.choices(by_rank, weights, k=scaled(60_000, blocks))


KINDS: dict[str, Callable[[int, random.Random], Iterable[int]]] = {
    "repeat": _repeat,
    "index": _index,
    "random": lambda blocks, source: source.sample(range(blocks), scaled(20_000, blocks)),
    "sequential": lambda blocks, _: range(blocks),
    "hits": lambda blocks, source: source.choices(range(blocks), k=scaled(2_000_000, blocks)),
    "descending": lambda blocks, _: reversed(range(blocks)),
    "interleaved": _interleaved,
    "strided": lambda blocks, _: range(0, blocks, 4),
    "skewed": _skewed,
}


def generate(kind: str, blocks: int) -> list[int]:
    return list(KINDS[kind](blocks, random.Random(1)))
