import itertools
import os
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from engine.files.output import new_file, new_files

posix = pytest.mark.skipif(os.name != "posix", reason="needs links, pipes and modes")


def overwrite(path, text="new"):
    with new_file(path, overwrite=True) as temporary:
        temporary.write_text(text)


@posix
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_a_replaced_file_keeps_its_mode_and_is_never_more_open(tmp_path, mode):
    path = tmp_path / "mine.csv"
    path.write_text("old")
    path.chmod(mode)
    with new_file(path, overwrite=True) as temporary:
        temporary.write_text("new")
        assert not temporary.stat().st_mode & 0o077
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", mode)


@posix
def test_a_link_stays_and_its_file_is_written(tmp_path):
    (tmp_path / "far").mkdir()
    link, real = tmp_path / "link.csv", tmp_path / "far/real"
    link.symlink_to(real)
    for text in ("first", "second"):
        overwrite(link, text)
        assert link.is_symlink()
        assert real.read_text() == text


@posix
def test_a_pipe_stays_and_takes_the_content(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        received = pool.submit(pipe.read_text)
        overwrite(pipe)
    assert received.result() == "new"
    assert pipe.is_fifo()


def test_no_moment_shows_old_files_beside_new_ones(tmp_path, monkeypatch):
    paths, stale = [tmp_path / name for name in "abc"], tmp_path / "stale"
    for path in (*paths, stale):
        path.write_text("old")
    moments = []

    def watched(change):
        def apply(*arguments, **options):
            change(*arguments, **options)
            moments.append({path.name: path.read_text() for path in (*paths, stale) if path.exists()})

        return apply

    for name in ("unlink", "replace"):
        monkeypatch.setattr(Path, name, watched(getattr(Path, name)))
    with new_files(paths, True, [stale]) as temporaries:
        for temporary in temporaries:
            temporary.write_text("new")
    assert all(len(set(moment.values())) == 1 for moment in moments)
    whole = dict(zip("abc", itertools.repeat("new")))
    assert all(moment == whole for moment in moments if "c" in moment)
    assert moments[-1] == whole
