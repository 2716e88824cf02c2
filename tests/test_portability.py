"""No home folder, a read-only install, a CPU quota, and a terminal that is not UTF-8."""

import json
import os
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import whyrec
from whyrec import folders
from whyrec.text.cache import Cache

posix_only = pytest.mark.skipif(os.name == "nt", reason="Windows always has a home folder.")


def python(script, **env):
    inherited = {name: value for name, value in os.environ.items() if "THREADS" not in name}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, env=inherited | env)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def homeless(monkeypatch, tmp_path):
    """The folder to fall back to. The home folder is a file, so that not even root can use it."""
    (tmp_path / "home").touch()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("WHYREC_CACHE", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path / f"whyrec-{os.geteuid()}"


@posix_only
def test_without_a_home_the_cache_is_kept_in_a_private_folder(homeless):
    Cache("reader").put({"key": b"result"})
    assert Cache("reader").get(["key"]) == {"key": b"result"}
    assert (homeless / "reviews.sqlite").exists()
    assert stat.S_IMODE(homeless.stat().st_mode) == 0o700


@posix_only
@pytest.mark.parametrize("taken_by", ["open folder", "link", "file"])
def test_a_fallback_that_is_not_private_is_passed_over(homeless, tmp_path, taken_by):
    if taken_by == "open folder":
        homeless.mkdir()
        homeless.chmod(0o777)
    elif taken_by == "link":
        (tmp_path / "elsewhere").mkdir(mode=0o700)
        homeless.symlink_to(tmp_path / "elsewhere")
    else:
        homeless.touch()
    folder = folders.private_folder()
    assert folder.resolve() != homeless.resolve()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700


@posix_only
def test_with_nowhere_to_write_nothing_is_cached(homeless, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)
    Cache("reader").put({"key": b"result"})
    assert Cache("reader").get(["key"]) == {}


@posix_only
def test_a_read_only_install_keeps_machine_code_in_the_private_folder(homeless, tmp_path):
    source = Path(whyrec.__file__).parent
    (tmp_path / "kernel.py").write_text(
        "from whyrec.compiling import compiled\n@compiled()\ndef double(n): return 2 * n\n"
    )
    # Root may write anywhere, so the install is only made to look read-only.
    script = f"""
import os, sys
from pathlib import Path
access = os.access
os.access = lambda path, mode: path != Path({str(source)!r}) and access(path, mode)
sys.path.append({str(tmp_path)!r})
from kernel import double
print(double(21))
"""
    assert python(script).strip() == b"42"
    assert list(homeless.rglob("kernel.double*.nbc"))


def test_machine_code_from_an_earlier_release_is_passed_over(tmp_path):
    source = """
from typing import NamedTuple
from whyrec.compiling import compiled
class {0}(NamedTuple):
    size: int
@compiled()
def double(given): return 2 * given.size
print(double({0}(21)))
"""
    for name in ("Earlier", "Later"):
        (tmp_path / "kernel.py").write_text(source.format(name))
        script = f"import sys; sys.path.append({str(tmp_path)!r}); import kernel"
        assert python(script).strip() == b"42"


@posix_only
def test_the_tagger_runs_quietly_without_a_home_and_without_telemetry(homeless, monkeypatch):
    # With its telemetry on, ONNX Runtime warns here that it cannot store a device id.
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    script = "import whyrec; whyrec.extract_text('The sound is great.')"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_every_kernel_is_compiled_through_the_helper():
    sources = Path(whyrec.__file__).parent.rglob("*.py")
    direct = [path for path in sources if "cache=True" in path.read_text("utf-8")]
    assert direct == [Path(whyrec.__file__).with_name("compiling.py")]


@pytest.mark.skipif(os.cpu_count() == 1, reason="One core leaves nothing to limit.")
@pytest.mark.parametrize("loaded_first", [True, False])
def test_libraries_keep_to_the_cores_that_the_process_may_use(loaded_first):
    steps = ["import numba, scipy.linalg, torch", "from whyrec.models.base import Run; Run()"]
    script = "\n".join(steps if loaded_first else steps[::-1])
    script += """
from threadpoolctl import threadpool_info
pools = [pool["num_threads"] for pool in threadpool_info()]
print([numba.get_num_threads(), torch.get_num_threads(), *pools])
"""
    assert set(json.loads(python(script, POLARS_MAX_THREADS="1"))) == {1}


@pytest.mark.parametrize(
    ("encoding", "expected"),
    [("ascii", 'cafe "5*" Moskva'), ("cp1252", "café “5*” Moskva"), ("utf-8", "café “5★” Москва")],
)
def test_a_terminal_gets_the_nearest_text_that_it_can_show(encoding, expected):
    script = f"""
from whyrec.cli.terminal import allow_any_text, console
allow_any_text()
console().print({"café “5★” Москва"!a})
"""
    assert python(script, PYTHONIOENCODING=encoding).decode(encoding).strip() == expected
