import os
import stat
import subprocess
import sys

import pytest

from onegin import OneginError
from onegin.system.output import replacing
from onegin.system.scratch import temporary_folder
from onegin.text.read.files import open_bytes

posix = pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
short_paths = pytest.mark.skipif(os.name == "nt", reason="a whole path has 260 characters at most")


def write(path, interrupted=False):
    with replacing(path) as stream:
        stream.write(b"new")
        if interrupted:
            raise KeyboardInterrupt


@pytest.mark.parametrize("name", ["m", "m.gz", pytest.param("m" * 250, marks=short_paths)])
def test_a_failed_write_leaves_only_the_old_file(tmp_path, name):
    (tmp_path / name).write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path / name, interrupted=True)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@posix
def test_a_link_and_the_mode_survive(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    write(link)
    assert link.is_symlink()
    assert (real.read_bytes(), stat.S_IMODE(real.stat().st_mode)) == (b"new", 0o600)


@posix
def test_a_link_to_itself_is_replaced(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    write(tmp_path / "loop")
    assert (tmp_path / "loop").read_bytes() == b"new"


def test_a_read_only_file_is_kept(tmp_path):
    (path := tmp_path / "m").touch(0o444)
    if os.access(path, os.W_OK):
        pytest.skip("this user may write any file")
    with pytest.raises(PermissionError, match="read-only"):
        write(path)


@pytest.mark.parametrize("path", ["", "a\0b", None, 1, "m" * 5000])
def test_what_cannot_be_a_file_name_is_refused(path):
    with pytest.raises(OneginError):
        write(path)


def test_a_file_that_windows_has_locked_is_kept_and_the_cause_is_named(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Access is denied")

    path = tmp_path / "model.onegin"
    path.write_bytes(b"old")
    monkeypatch.setattr("onegin.system.renaming.OPEN_FILES_ARE_LOCKED", True)
    monkeypatch.setattr(type(path), "replace", refuse)
    with pytest.raises(OneginError, match=r"model\.onegin: cannot write: .* loaded model"):
        write(path)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


@posix
@pytest.mark.parametrize("through_link", [False, True])
def test_a_path_that_names_an_open_stream_is_written_to(tmp_path, through_link):
    (log := tmp_path / "log").write_bytes(b"old ")
    with log.open("ab") as stream:
        (link := tmp_path / "link").symlink_to(name := f"/dev/fd/{stream.fileno()}")
        write(link if through_link else name)
    assert log.read_bytes() == b"old new"


def test_the_data_is_on_disk_before_the_rename_but_not_in_a_temporary_folder(tmp_path, monkeypatch):
    target, synced = tmp_path / "m", []
    monkeypatch.setattr(os, "fsync", lambda fd: synced.append((os.fstat(fd), target.exists())))
    with temporary_folder(tmp_path) as folder:
        write(folder / "shard")
    assert not synced
    write(target)
    assert (synced[0][0].st_size, synced[0][1]) == (3, False)


@posix
def test_the_owner_and_the_group_survive(tmp_path):
    if os.geteuid():
        pytest.skip("only root can give a file away")
    (path := tmp_path / "m").touch()
    os.chown(path, 1234, 4321)
    write(path)
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 4321)


def test_what_a_killed_run_left_is_removed_and_what_is_in_use_is_not(tmp_path):
    killed = """
import os, sys
from onegin.system.output import replacing
from onegin.system.scratch import temporary_folder
with temporary_folder(sys.argv[1]), replacing(sys.argv[1] + "/m"):
    os._exit(9)
"""
    subprocess.run([sys.executable, "-c", killed, tmp_path], check=False)
    assert len([path for path in tmp_path.iterdir() if path.suffix != ".lock"]) == 2
    (tmp_path / ".m.0123abcd.partial").write_text("another program's")
    with temporary_folder(tmp_path) as folder, replacing(tmp_path / "m"):
        write(tmp_path / "m")
        assert folder.exists()
    assert sorted(path.name for path in tmp_path.iterdir()) == [".m.0123abcd.partial", "m"]


def test_zstd_has_a_checksum(tmp_path):
    write(path := tmp_path / "m.zst")
    path.write_bytes(path.read_bytes().replace(b"new", b"now"))
    with pytest.raises(OneginError, match="damaged"), open_bytes(path) as stream:
        stream.read()
