"""The measuring method, against code whose cost can be read from the data sheets."""

from pathlib import Path

import numpy as np
import pytest

from lufe_edge.device.build import toolchains
from lufe_edge.device.build.fit import footprint
from lufe_edge.device.build.toolchains import MissingTool, ToolFailed
from lufe_edge.device.run.batch import Job, bench
from lufe_edge.device.run.targets import TARGETS
from lufe_edge.errors import LufeError
from tests.support import unavailable
from tests.targets.tools import require_target

COUNTS = np.array([[1], [2], [1000], [30000]], np.int16)
SPIN = Job("spin(row[0])", "int spin(int);")


def spin(instructions):
    return {"spin.c": f'__attribute__((naked)) int spin(int n) {{ __asm__("{instructions}"); }}'}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "instructions", "per_turn", "fixed"),
    [
        # Two LDS, CALL and RET take 12 cycles (14 on a Mega), and the last branch falls through.
        ("uno", r"1: sbiw r24, 1\n brne 1b\n ret", 4, 11),
        ("mega", r"1: sbiw r24, 1\n brne 1b\n ret", 4, 13),
        # Two or three instructions fetch the argument; then there are the call and the return.
        ("cortex-m0", r"1: sub r0, #1\n bne 1b\n bx lr", 2, 5),
        ("cortex-m4", r"1: subs r0, #1\n bne 1b\n bx lr", 2, 4),
        ("cortex-m7", r"1: subs r0, #1\n bne 1b\n bx lr", 2, 4),
        ("cortex-m33", r"1: subs r0, #1\n bne 1b\n bx lr", 2, 4),
        # On an M0+ a load and a taken branch take 2 cycles, and a call takes 3.
        ("rp2040", r"1: sub r0, #1\n bne 1b\n bx lr", 3, 9),
        ("rv32", r"1: addi a0, a0, -1\n bnez a0, 1b\n ret", 2, 4),
    ],
)
def test_counts_are_exact(target, instructions, per_turn, fixed):
    require_target(target)
    with bench(target, spin(instructions)) as compiled:
        counts = compiled.measure(SPIN, COUNTS).counts
    [rest] = set(counts - per_turn * COUNTS[:, 0].astype(int))
    assert rest == pytest.approx(fixed, abs=2)  # the compiler may keep an address in a register


@pytest.mark.slow
@pytest.mark.parametrize("target", ["uno", "cortex-m0", "cortex-m4", "rv32", "xtensa", "esp32"])
def test_sizes_count_tables_statics_and_stack_but_not_unused_code(target):
    require_target(target)
    source = """
        #ifndef __AVR__
        #define __flash
        #endif
        static const __flash char table[3000] = {7}, unused_table[5000] = {1};
        static volatile char kept[400];
        int unused(int i) { return unused_table[i]; }
        int used(int i) {
            volatile char local[700];
            for (int j = 0; j < 700; j++) local[j] = kept[i];
            return *(const __flash volatile char *)&table[i] + local[i];
        }
    """
    with bench(target, {"f.c": source}) as compiled:
        result = compiled.measure(Job("used(row[0])", "int used(int);"), np.zeros((1, 9), np.int8))
    assert result.values.tolist() == [7]
    assert 3000 < result.flash_bytes < 3200
    assert 700 <= result.stack_bytes < 750
    assert result.ram_bytes - result.stack_bytes == pytest.approx(400, abs=4)


def test_a_cores_heap_and_writable_constants_are_not_static_ram(tmp_path):
    require_target("cortex-m4")
    sizes = {".dram0.data": 100, ".bss": 20, ".flash.rodata": 5000, ".heap": 70000}
    lines = (f'.section {name}, "aw"\n.space {size}\n' for name, size in sizes.items())
    (tmp_path / "core.s").write_text("".join(lines))
    toolchains.run_tool(["arm-none-eabi-gcc", "-c", "core.s"], cwd=tmp_path)
    assert footprint(tmp_path / "core.o").static_ram == 120


@pytest.mark.slow
@pytest.mark.parametrize("target", ["native", "uno", "cortex-m0", "cortex-m4"])
def test_other_tools_code_can_use_cpp_and_libm(target):
    require_target(target)
    source = """
        #include <math.h>
        struct Peer { int predict(const float *x) { return (int)(100 * exp(x[0] * x[1])); } };
        extern "C" int peer(const float *x) { return Peer().predict(x); }
    """
    rows = np.array([[0.5, 2.0], [-1.0, 1.5]])
    with bench(target, {"peer.cpp": source}) as compiled:
        result = compiled.measure(Job("peer(row)", "int peer(const float *);"), rows)
    assert result.values.tolist() == [271, 22]


def test_signed_division_by_sixteen_survives_the_simulator():
    require_target("uno")
    rows = np.arange(-40, 40, dtype=np.int16)[:, None]
    with bench("uno", {}) as compiled:
        values = compiled.measure(Job("row[0] / 16", ""), rows).values
    assert values.tolist() == np.trunc(rows[:, 0] / 16).tolist()


@pytest.mark.slow
@pytest.mark.parametrize("target", ["xtensa", "esp32"])
def test_xtensa_has_its_rom_arithmetic(target):
    require_target(target)
    rows = np.random.default_rng(0).integers(1, 2**30, (50, 3)).astype(np.int32)
    call = "(uint64_t)row[0] * row[1] % row[2] / 2 + -(int64_t)row[0] * 7 / row[2] + row[0] / -9"
    with bench(target, {}) as compiled:
        values = compiled.measure(Job(call, ""), rows).values
    assert values.tolist() == [a * b % c // 2 - a * 7 // c - a // 9 for a, b, c in rows.tolist()]


def test_the_esp32s_stack_counts_frames_whose_registers_were_never_saved():
    """Each call takes a frame of 32 bytes, though the last few stay in the register windows."""
    require_target("esp32")
    source = "int down(int n) { int (*volatile f)(int) = down; return n ? f(n - 1) + 1 : 0; }"
    with bench("esp32", {"f.c": source}) as compiled:
        job = Job("down(row[0])", "int down(int);")
        one, two = (compiled.measure(job, np.array([[n]], np.int16)).stack_bytes for n in (0, 1))
        assert one >= 32
        assert compiled.measure(job, np.array([[40]], np.int16)).stack_bytes >= 41 * (two - one) > 0


@pytest.mark.slow
@pytest.mark.parametrize("target", ["native", "uno", "cortex-m4", "rp2040", "rv32", "esp32"])
def test_a_crash_is_an_error_and_no_hang(target):
    require_target(target)
    crash = "((int (*)(void))0)()" if target == "uno" else "__builtin_trap(), 0"
    with bench(target, {}) as compiled, pytest.raises(ToolFailed):
        compiled.measure(Job(crash, ""), COUNTS)


def test_a_compiler_error_is_quoted_and_its_log_kept():
    require_target("native")
    with pytest.raises(ToolFailed, match=r"f\.c:1.*error") as raised, bench("native", {"f.c": "?"}):
        pass
    assert "f.c:1" in Path(raised.value.remedy.removeprefix("Its output is in ")).read_text()


@pytest.mark.slow
def test_ziglang_serves_when_there_is_no_compiler(monkeypatch):
    monkeypatch.setattr(toolchains.shutil, "which", lambda name: None)
    try:
        assert "ziglang" in toolchains.host_compiler()
    except MissingTool:
        unavailable("ziglang")
    with bench("native", {"f.c": "int twice(int x) { return 2 * x; }"}) as compiled:
        values = compiled.measure(Job("twice(row[0])", "int twice(int);"), COUNTS).values
    assert values.tolist() == [2, 4, 2000, 60000]


def test_a_missing_tool_names_its_package(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(MissingTool, match="apt install gcc-arm-none-eabi"), bench("cortex-m4", {}):
        pass


@pytest.mark.slow
def test_a_missing_emulator_says_how_to_install_the_tested_version(tmp_path, monkeypatch):
    require_target("rp2040")
    monkeypatch.setenv("NPM_CONFIG_PREFIX", str(tmp_path))
    toolchains.rp2040js.cache_clear()
    with pytest.raises(LufeError, match="npm install --global rp2040js@") as raised:
        TARGETS["rp2040"].check_tools()
    version = raised.value.remedy.rpartition("@")[2]
    assert f"rp2040js={version}\n" in (Path(__file__).parents[2] / ".ci/install-tools").read_text()
