import os
import subprocess
import sys
from typing import NamedTuple

import numba
import numpy as np

from edgewise.runtime.machine import Reference

HELPER = """
from edgewise.runtime.jit import kernel

@kernel(helper=True, allocates=False)
def offset():
    return {}
"""
MAIN = """
from edgewise.runtime.executor import Runtime
from edgewise.runtime.jit import kernel
from helper import offset

@kernel
def answer():
    return offset() + 1

with Runtime(progress=True):
    print(answer())
"""


def run(folder, script=MAIN, **settings):
    main = folder / "main.py"
    if not main.exists():
        main.write_text(script)
    env = (
        os.environ | {"NUMBA_DISABLE_JIT": "0", "NUMBA_CACHE_DIR": str(folder / "cache")} | settings
    )
    done = subprocess.run([sys.executable, main], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return int(done.stdout), done.stderr.count("Compiling")


def test_the_cache_follows_a_helper_in_another_file(tmp_path):
    (tmp_path / "helper.py").write_text(HELPER.format(1))
    assert run(tmp_path) == (2, 1)
    assert run(tmp_path) == (2, 0)
    (tmp_path / "helper.py").write_text(HELPER.format(100))
    assert run(tmp_path) == (101, 1)


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "helper.py").write_text(HELPER.format(1))
    read_only = "import tempfile\ndef refuse(**_):\n    raise PermissionError\n"
    assert run(tmp_path, f"{read_only}tempfile.TemporaryFile = refuse\n{MAIN}") == (2, 1)
    assert not list(tmp_path.rglob("*.nbc"))


def test_a_damaged_or_unwritable_cache_is_compiled_again(tmp_path):
    (tmp_path / "helper.py").write_text(HELPER.format(1))
    run(tmp_path)
    (file,) = tmp_path.rglob("*.nbc")
    content = file.read_bytes()
    file.write_bytes(content[:2000] + bytes(100) + content[2100:])
    assert [run(tmp_path), run(tmp_path)] == [(2, 1), (2, 0)]
    file.unlink()
    file.mkdir()
    assert run(tmp_path) == (2, 1)


def test_each_type_of_cpu_has_its_own_cache(tmp_path):
    (tmp_path / "helper.py").write_text(HELPER.format(1))
    assert [run(tmp_path), run(tmp_path, NUMBA_CPU_NAME="generic")] == [(2, 1), (2, 1)]
    first, second = tmp_path.rglob("*.nbc")
    assert run(tmp_path) == (2, 0)
    contents = first.read_bytes(), second.read_bytes()
    second.write_bytes(contents[0])
    first.write_bytes(contents[1])
    assert run(tmp_path) == (2, 1)


def test_records_of_two_precisions_link_by_different_names():
    class Record(NamedTuple):
        values: object

    single, double = (Reference(numba.typeof(Record(np.ones(2, kind)))) for kind in "fd")
    assert single.mangling_args != double.mangling_args
