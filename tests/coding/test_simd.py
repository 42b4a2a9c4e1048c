"""The LLVM intrinsics, on this processor and on others."""

import json
import os
import subprocess
import sys

import llvmlite.binding as llvm
import numba
import numpy as np
import pytest

from engine.coding import simd
from engine.core.kernels import prefetch

RANDOM = np.random.default_rng(0)
FLOATS = RANDOM.normal(size=32).astype(np.float32)
UNSIGNED, SIGNED = RANDOM.integers(0, 128, 32).astype(np.int8), RANDOM.integers(-127, 128, 32).astype(np.int8)


@numba.njit(_nrt=False)
def use_every_intrinsic(floats, unsigned, signed, out):
    prefetch(floats, 3)
    first, second = simd.load(floats, 0), simd.load(floats, 16)
    mixed = simd.larger(simd.minus_scaled(simd.minus_scaled(simd.zero_floats(), 2, first), first, second), second)
    sums = simd.plus_byte_products(simd.repeated(0x00020001), simd.load(unsigned, 0), simd.load(signed, 0))
    shorts = simd.larger(simd.plus(simd.minus_scaled(sums, 1000, simd.load(signed, 0)), 7), simd.repeated(0))
    simd.store(out, 0, shorts)
    bits = simd.bits_above(mixed, 0.5), simd.bits_above(shorts, 100)
    counts = simd.bit_count(bits[0]), simd.lowest_bit(bits[1]), simd.total(shorts), simd.largest(shorts)
    return simd.total(mixed), simd.largest(mixed), counts


def answers():
    out = np.zeros(16, np.int16)
    total, largest, counts = use_every_intrinsic(FLOATS, UNSIGNED.view(np.int16), SIGNED.view(np.int16), out)
    return [total, largest, *counts, *out.tolist()]


def expected():
    mixed = np.maximum(-2 * FLOATS[:16] - FLOATS[:16] * FLOATS[16:], FLOATS[16:])
    sums = np.tile([1, 2], 8) + (UNSIGNED.astype(int) * SIGNED).reshape(16, 2).sum(axis=1)
    shorts = (sums - np.floor(1000 * SIGNED.view(np.int16).astype(int) / 2**15 + 0.5) + 7).clip(0).astype(np.int16)
    counts = (mixed > 0.5).sum(), (shorts > 100).argmax(), shorts.sum(dtype=np.int16), shorts.max()
    return pytest.approx([mixed.sum(), mixed.max(), *counts, *shorts], rel=1e-5)


def test_the_intrinsics_agree_with_numpy():
    assert answers() == expected()


def test_their_portable_forms_agree_too_and_compile_for_aarch64(pytestconfig):
    portable = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    command = [sys.executable, "-m", "tests.coding.test_simd"]
    found, assembly = json.loads(subprocess.check_output(command, env=portable, cwd=pytestconfig.rootpath))
    assert found == expected()
    assert ".8h" in assembly and ".4s" in assembly and "prf" in assembly


def aarch64_assembly():
    """In a process of its own, as LLVM aborts on an instruction that the target lacks."""
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple("aarch64-unknown-linux-gnu").create_target_machine()
    module = llvm.parse_assembly(use_every_intrinsic.inspect_llvm(use_every_intrinsic.signatures[0]))
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    return machine.emit_assembly(module)


if __name__ == "__main__":
    print(json.dumps([answers(), aarch64_assembly()]))  # noqa: T201
