"""The kernels' cache, and their portability."""

import gc
import importlib
import sys

import numba

FILES = {
    "constants": "STEP = 1\n",
    "helper": "from engine.core.kernels import kernel\n@kernel()\ndef scaled(x):\n    return x * 10\n",
    "outer": "from engine.core.kernels import kernel\nfrom toy import helper\nfrom toy.constants import STEP\n"
    "@kernel()\ndef run(x):\n    return helper.scaled(x) + STEP\n",
}


def test_the_cache_is_used_until_a_helper_or_constant_in_another_file_changes(tmp_path, monkeypatch):

    importlib.import_module("engine.core.kernels")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "toy").mkdir()

    def answer_after(**files):
        for name, text in files.items():
            (tmp_path / "toy" / f"{name}.py").write_text(text)
        importlib.invalidate_caches()
        run = importlib.import_module("toy.outer").run
        answer = run(1)
        for name in ["toy", *(f"toy.{name}" for name in FILES)]:
            del sys.modules[name]
        return answer, bool(run.stats.cache_hits)

    assert answer_after(**FILES) == (11, False)
    assert answer_after() == (11, True)
    assert answer_after(constants="STEP = 2\n") == (12, False)
    assert answer_after(helper=FILES["helper"].replace("10", "20")) == (22, False)


def test_compiling_leaves_the_garbage_collector_as_it_was():
    importlib.import_module("engine.core.kernels")
    for switch, is_enabled in ((gc.disable, False), (gc.enable, True)):
        switch()
        assert numba.njit(lambda: 1)() == 1
        assert gc.isenabled() == is_enabled


def test_the_quick_start_compiles_ahead_what_its_build_calls():
    from engine.coding import active_set, compiling, descent, screened_descent, screening

    compiling.compile_kernels()
    kernels = screening._roughen, screened_descent._descend, descent._descend, active_set._step
    assert all(each.signatures for each in (*kernels, compiling.dlsc._move_strip))
