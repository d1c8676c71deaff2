"""The check of src/'s layers, on a small tree. `make lint` runs it on the real one."""

import pytest

from tools import layers
from tools.errors import ToolError

SOUND = {
    "waitref.h": "#define WR_API\nWR_API int wr_pin(void);\n",
    "aio/wait.h": "int wr_wait(void);\n",
    "aio/wait.c": '#include "aio/wait.h"\nint wr_wait(void) { return 0; }\n',
    "buffer/victim.h": "int wr_evict(void);\n",
    "buffer/victim.c": '#include "aio/wait.h"\nint wr_evict(void) { return wr_wait(); }\n',
    "buffer/pin.h": "",
    "buffer/pin.c": '#include "buffer/victim.h"\nint wr_pin(void) { return wr_evict(); }\n',
    "cli/main.c": '#include "waitref.h"\nint main(void) { return wr_pin(); }\n',
}
CALLS_PIN = "int wr_pin(void);\nint planted(void) { return wr_pin(); }\n"
EVICTS = "src/buffer/pin.c uses wr_evict of src/buffer/victim.c"


def problems(tmp_path, planted):
    for name in {*SOUND, *planted}:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(SOUND.get(name, "") + planted.get(name, ""))
    return layers.problems(tmp_path)


def test_a_sound_tree_passes(tmp_path):
    assert problems(tmp_path, {}) == []


@pytest.mark.parametrize(
    "text", ['"buffer/pin.h"', "<buffer/pin.h>", '"../buffer/pin.h"'], ids=["src", "angled", "near"]
)
def test_an_include_may_not_go_up(tmp_path, text):
    found = problems(tmp_path, {"aio/wait.c": f"#if 0\n#include {text}\n#endif\n"})
    assert found == ["up a layer: src/aio/wait.c includes src/buffer/pin.h"]


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("aio/wait.c", CALLS_PIN),
        ("aio/wait.c", "int wr_pin(void);\nint (*const planted)(void) = wr_pin;\n"),
        ("aio/wait.h", CALLS_PIN.replace("int planted", "static inline int planted")),
    ],
    ids=["call", "address", "inline"],
)
def test_a_call_may_not_go_up_even_without_an_include(tmp_path, file, text):
    found = problems(tmp_path, {file: text})
    assert found == [f"up a layer: src/{file} uses wr_pin of src/buffer/pin.c"]


@pytest.mark.parametrize(
    ("text", "step"),
    [
        (CALLS_PIN, "src/buffer/victim.c uses wr_pin of src/buffer/pin.c"),
        ('#include "buffer/pin.h"\n', "src/buffer/victim.c includes src/buffer/pin.h"),
    ],
    ids=["call", "include"],
)
def test_a_circle_is_shown_step_by_step(tmp_path, text, step):
    (circle,) = problems(tmp_path, {"buffer/victim.c": text})
    assert sorted(circle.split("\n    ")) == ["a circle:", EVICTS, step]


def test_a_host_sees_only_the_interface(tmp_path):
    text = '#include "aio/wait.h"\nint planted(void) { return wr_wait(); }\n'
    assert problems(tmp_path, {"cli/main.c": text}) == [
        "a host may use only waitref.h: src/cli/main.c uses wr_wait of src/aio/wait.c",
        "a host may use only waitref.h: src/cli/main.c includes src/aio/wait.h",
    ]


def test_a_new_folder_needs_a_place(tmp_path):
    assert problems(tmp_path, {"misc/odd.h": ""}) == ["in no layer: src/misc/odd.h"]


def test_a_file_that_does_not_compile_is_not_passed_over(tmp_path):
    with pytest.raises(ToolError, match=r"aio/wait\.c"):
        problems(tmp_path, {"aio/wait.c": "int broken("})
