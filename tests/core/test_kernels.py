"""The kernels' cache, and their portability."""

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
