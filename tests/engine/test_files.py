"""Files as people save them, and what happens when reading or writing goes wrong."""

import codecs
import errno
import json
import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from migrate.engine import parallel, worker, writes
from migrate.engine.files.discovery import discover
from migrate.engine.run import run
from migrate.engine.writes import write
from migrate.rules.site import Site
from migrate.source.text import MAX_FILE_BYTES
from tests.helpers import COMMAND, cli, lay_out, options

OLD = "import mindspore.nn as nn\n# 网络\ndef f(x):\n    return nn.ResizeBilinear()(x, (2, 2)), nn.Cell"
NEW = OLD.replace("nn\n", "nn\nimport mindspore.ops as ops\n").replace(
    "nn.ResizeBilinear", "ops.ResizeBilinearV2"
)
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
PAIR = {
    "a.py": "from mindspore import ops\nr = ops.ResizeBilinear((2, 2))\n",
    "b.py": "from a import r\nr(x)\n",
}

SAVINGS = {
    "plain": lambda text: f"{text}\n".encode(),
    "no last newline": str.encode,
    "crlf": lambda text: f"{text}\n".replace("\n", "\r\n").encode(),
    "cr": lambda text: f"{text}\n".replace("\n", "\r").encode(),
    "mixed": lambda text: text.replace("):\n", "):\r\n").encode(),
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "gbk": lambda text: f"# -*- coding: gbk -*-\n{text}".encode("gbk"),
    "gbk comment": lambda text: text.encode("gbk"),
    "gbk comment in utf-8": lambda text: b"# -*- coding: utf-8 -*- \xb1\x5c\n" + text.encode("gbk"),
    "gbk comment after a bom": lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode("gbk"),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
}


def upgrade_folder(folder, **settings):
    files, problems = discover([str(folder)])
    return write(run(files, options(rewrite=True, **settings), problems))


@pytest.mark.parametrize("save", SAVINGS.values(), ids=SAVINGS)
def test_a_file_is_written_as_it_was_saved(tmp_path, save):
    lay_out(tmp_path, {"a.py": save(OLD)})
    assert upgrade_folder(tmp_path).problems == []
    assert (tmp_path / "a.py").read_bytes() == save(NEW)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (f'{OLD}\nname = "网络"'.encode("gbk"), "is not valid utf-8 at line 5"),
        (f'{OLD}\n"""\n# 网络\n"""'.encode("gbk"), "is not valid utf-8 at line 6"),
        (OLD.encode("utf-16"), "coding: gbk"),
        (b"# coding: klingon\nimport mindspore", "klingon"),
        (b"print 'old'\nimport mindspore", "cannot be parsed at line 1"),
        (b"from good import f\nprint 'old'", "Python {}.{} reads it".format(*sys.version_info)),
        (b"import mindspore\0", "null bytes"),
        (b"import mindspore\nx = " + b"(" * 500 + b")" * 500, "nested"),
        (b"import mindspore\nx = " + b"-" * 100_000 + b"1", "Python's parser"),
        (b"#" * MAX_FILE_BYTES + b"\nimport mindspore", "larger than the limit"),
    ],
    ids=range(10),
)
def test_a_bad_file_is_named_and_the_others_are_handled(tmp_path, data, cause):
    lay_out(tmp_path, {"bad.py": data, "good.py": OLD})
    done = cli("upgrade", ".", cwd=tmp_path)
    assert done.returncode == 2
    assert done.stderr.startswith("error: bad.py ")
    assert cause in done.stderr
    assert ((tmp_path / "bad.py").read_bytes(), (tmp_path / "good.py").read_bytes()) == (data, NEW.encode())


@posix_only
def test_mode_and_links_are_kept(tmp_path):
    lay_out(tmp_path, {"real/a.py": OLD})
    (tmp_path / "real/a.py").chmod(0o750)
    (tmp_path / "link.py").symlink_to("real/a.py")
    assert len(upgrade_folder(tmp_path).rewrites) == 1
    assert (tmp_path / "link.py").is_symlink()
    assert (tmp_path / "link.py").read_bytes() == NEW.encode()
    assert (tmp_path / "real/a.py").stat().st_mode & 0o777 == 0o750


@posix_only
def test_links_that_loop_and_a_pipe_do_not_hang(tmp_path):
    lay_out(tmp_path, {"a.py": OLD})
    (tmp_path / "again").symlink_to(".")
    (tmp_path / "self.py").symlink_to("self.py")
    os.mkfifo(tmp_path / "pipe.py")
    done = cli("upgrade", ".", cwd=tmp_path, timeout=60)
    assert [line.split()[1] for line in done.stderr.splitlines()] == ["pipe.py", "self.py"]
    assert (tmp_path / "a.py").read_bytes() == NEW.encode()


def test_a_read_only_file_holds_back_the_files_that_change_with_it(tmp_path):
    lay_out(tmp_path, PAIR)
    (tmp_path / "b.py").chmod(0o444)
    result = upgrade_folder(tmp_path)
    assert ["read-only" in problem.message for problem in result.problems] == [True, True]
    assert result.remaining
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == PAIR


def test_a_file_that_changes_during_the_run_is_not_overwritten(tmp_path):
    lay_out(tmp_path, {"a.py": OLD})
    result = run(discover([str(tmp_path)])[0], options(rewrite=True))
    (tmp_path / "a.py").write_text("# newer work")
    assert "changed after it was read" in write(result).problems[0].message
    assert [path.read_text() for path in tmp_path.iterdir()] == ["# newer work"]


@posix_only
def test_a_full_disk_loses_nothing(tmp_path):
    import resource

    lay_out(tmp_path, {"a.py": OLD})
    done = cli(
        "upgrade",
        ".",
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20)),
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert done.returncode == 2
    assert "a.py cannot be written" in done.stderr
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [OLD.encode()]


@posix_only
@pytest.mark.parametrize("number", ["SIGKILL", "SIGINT"])
def test_an_interrupted_run_leaves_each_file_old_or_new(tmp_path, number):
    lay_out(tmp_path, {f"m{index:03}.py": OLD for index in range(300)})
    with subprocess.Popen(
        [*COMMAND, "upgrade", "."], cwd=tmp_path, stderr=subprocess.PIPE, start_new_session=True
    ) as process:
        while (tmp_path / "m000.py").read_bytes() == OLD.encode() and process.poll() is None:
            pass
        os.killpg(process.pid, getattr(signal, number))
        assert b"Traceback" not in process.stderr.read()
    assert {path.read_bytes() for path in tmp_path.glob("*.py")} <= {OLD.encode(), NEW.encode()}
    assert number == "SIGKILL" or len(list(tmp_path.iterdir())) == 300


def test_an_interrupt_waits_for_the_file_that_is_being_written(tmp_path, monkeypatch):
    lay_out(tmp_path, {"a.py": OLD, "b.py": OLD})
    result = run(discover([str(tmp_path)])[0], options(rewrite=True))
    create = tempfile.mkstemp

    def create_and_interrupt(**settings):
        made = create(**settings)
        signal.raise_signal(signal.SIGINT)
        return made

    monkeypatch.setattr(tempfile, "mkstemp", create_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        write(result)
    assert {path.name: path.read_bytes().decode() for path in tmp_path.iterdir()} == {
        "a.py": NEW,
        "b.py": OLD,
    }


@posix_only
def test_a_closed_pipe_gives_no_traceback(tmp_path):
    lay_out(tmp_path, {"a.py": OLD})
    with subprocess.Popen(
        [*COMMAND, "check", "."], cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_gbk_console_shows_what_it_can(tmp_path):
    lay_out(tmp_path, {"模型.py": "from mindspore import ms_function  # 编译 🚀\n"})
    done = cli("check", ".", cwd=tmp_path, env={**os.environ, "PYTHONIOENCODING": "gbk"}, encoding="gbk")
    assert "模型.py:1:23" in done.stdout
    assert "编译 \\U0001f680" in done.stdout


@pytest.mark.parametrize(
    ("spelling", "cause"), [(lambda *_: 1 / 0, "internal error"), (lambda *_: "((", "cannot be parsed")]
)
def test_a_fault_of_ours_leaves_the_file_alone(tmp_path, monkeypatch, spelling, cause):
    monkeypatch.setattr(Site, "spell", spelling)
    lay_out(tmp_path, {"a.py": OLD, "b.py": "from mindspore import ms_function\n"})
    (problem,) = upgrade_folder(tmp_path).problems
    assert problem.path.endswith("a.py")
    assert cause in problem.message
    assert (tmp_path / "a.py").read_bytes() == OLD.encode()
    assert (tmp_path / "b.py").read_text() == "from mindspore import jit\n"


class Fragile(worker.Worker):
    def handle(self, files):
        if files[0].path.name == "m3.py":
            os._exit(9)
        return super().handle(files)


def test_a_dead_worker_costs_one_file(tmp_path):
    lay_out(tmp_path, {f"m{index}.py": OLD for index in range(8)})
    results = run(discover([str(tmp_path)])[0], options(jobs=2), worker=Fragile).files
    assert [result.file.path.name for result in results if result.problem] == ["m3.py"]
    assert sum(bool(result.findings) for result in results) == 7


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_processes_give_the_same_output_as_one(tmp_path, method):
    lay_out(tmp_path, {f"p{index % 3}/m{index}.py": f"{OLD}\nnn.Relu{index}" for index in range(12)})
    start = (
        f"import multiprocessing as m; m.set_start_method({method!r}); from migrate.cli import main; main()"
    )
    arguments = ["upgrade", ".", "--diff", "--format", "json"]
    spread = subprocess.run(
        [sys.executable, "-c", start, *arguments, "-j3"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (spread.stdout, spread.stderr) == (cli(*arguments, "-j1", cwd=tmp_path).stdout, "")


def test_gbk_comments_inside_an_edit_keep_their_bytes(tmp_path):
    text = "from mindspore import (  # 导入\n    ms_function,  # 编译\n    nn,\n)\nnn.Dense(  # 层\n    1,  # 入\n    2,\n)  # 完\n"
    lay_out(tmp_path, {"clean/a.py": text, "gbk/a.py": text.encode("gbk")})
    clean, gbk = (upgrade_folder(tmp_path / name).findings for name in ("clean", "gbk"))
    assert [(f.rule, f.line, f.column, f.fixable) for f in gbk] == [
        (f.rule, f.line, f.column, True) for f in clean
    ]
    assert "\N{REPLACEMENT CHARACTER}" in gbk[0].code
    assert (
        (tmp_path / "gbk/a.py").read_bytes().decode("gbk")
        == (tmp_path / "clean/a.py").read_bytes().decode()
        != text
    )


def test_files_that_have_nothing_to_do_with_mindspore_are_counted_and_fail_no_run(tmp_path):
    cell = {"cell_type": "code", "source": ["def ("]}
    files = {
        "cell.ipynb": json.dumps({"cells": [cell], "nbformat": 4}),
        "format3.ipynb": '{"nbformat": 3, "worksheets": []}',
        "python2.py": "import plain\nprint 'old'",
        "string.py": "x = '中文'".encode("gbk"),
    }
    lay_out(tmp_path, {**files, "plain.py": "import python2", "train.py": "import mindspore, plain, string"})
    done = cli("check", ".", "--format", "json", cwd=tmp_path)
    assert done.returncode == 0
    assert [item["path"] for item in json.loads(done.stdout)["passed_over"]] == list(files)
    assert "4 files passed over" in cli("check", ".", cwd=tmp_path).stdout


def test_a_broken_file_that_reaches_mindspore_through_others_fails_the_run(tmp_path):
    files = {
        "a.py": "from nets import Net\ndef (",
        "nets/__init__.py": "from .net import *",
        "nets/net.py": NEW,
    }
    lay_out(tmp_path, files)
    assert [Path(problem.path).name for problem in upgrade_folder(tmp_path).problems] == ["a.py"]


@linux_only
@pytest.mark.parametrize(
    ("head", "status", "said"), [("", 0, "passed over"), ("import mindspore\n", 2, "more memory")]
)
@pytest.mark.parametrize("command", ["check", "report"])
def test_a_huge_table_is_parsed_only_if_it_uses_mindspore(tmp_path, command, head, status, said):
    import resource

    lay_out(tmp_path, {"a.py": head + "T = [\n" + "1,2,3,4,5,6,7,8,\n" * 200_000 + "]\n"})
    limit = 400 * 2**20
    done = cli(
        command, ".", cwd=tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    )
    assert (done.returncode, said in done.stderr) == (status, True)


def test_hard_links_stay_one_file(tmp_path):
    lay_out(tmp_path, {"a.py": OLD})
    os.link(tmp_path / "a.py", tmp_path / "b.py")
    assert upgrade_folder(tmp_path).problems == []
    assert (tmp_path / "a.py").samefile(tmp_path / "b.py")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [NEW.encode()] * 2


@linux_only
def test_extended_attributes_are_kept(tmp_path):
    lay_out(tmp_path, {"a.py": "from mindspore import ms_function\n"})
    try:
        os.setxattr(tmp_path / "a.py", "user.origin", b"1")
    except OSError:
        pytest.skip("this file system has no extended attributes")
    upgrade_folder(tmp_path)
    assert (tmp_path / "a.py").read_text() == "from mindspore import jit\n"
    assert os.getxattr(tmp_path / "a.py", "user.origin") == b"1"


@linux_only
def test_a_failed_second_rename_takes_back_the_first(tmp_path, monkeypatch):
    lay_out(tmp_path, PAIR)
    rename = Path.replace

    def refuse_b(source, target):
        if target.name == "b.py":
            assert "V2" in (tmp_path / "a.py").read_text()
            raise PermissionError(errno.EACCES, "Permission denied")
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", refuse_b)
    result = upgrade_folder(tmp_path)
    assert (len(result.problems), result.rewrites) == (2, [])
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == PAIR


def test_a_write_in_place_that_fails_halfway_is_taken_back(tmp_path, monkeypatch):
    lay_out(tmp_path, {f"p/{name}": text for name, text in PAIR.items()})
    os.link(tmp_path / "p/b.py", tmp_path / "elsewhere")
    overwrite = writes._overwrite

    def run_out_of_room(path, data):
        if path.name == "b.py" and data != PAIR["b.py"].encode():
            path.write_bytes(data[:5])
            raise OSError(errno.ENOSPC, "No space left on device")
        overwrite(path, data)

    monkeypatch.setattr(writes, "_overwrite", run_out_of_room)
    assert len(upgrade_folder(tmp_path / "p").problems) == 2
    assert {path.name: path.read_text() for path in (tmp_path / "p").iterdir()} == PAIR


@linux_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_between_two_files_waits_for_the_second(tmp_path, name):
    lay_out(tmp_path, PAIR)
    start = (
        "import pathlib, signal; from migrate.cli import main; rename = pathlib.Path.replace\n"
        f"pathlib.Path.replace = lambda *paths: (rename(*paths), signal.raise_signal(signal.{name})); main()"
    )
    done = subprocess.run([sys.executable, "-c", start, "upgrade", ".", "--from", "1.10"], cwd=tmp_path)
    assert done.returncode == -getattr(signal, name)
    assert {path.name: path.read_text() != PAIR[path.name] for path in tmp_path.iterdir()} == dict.fromkeys(
        PAIR, True
    )


@linux_only
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_workers_end_when_the_run_is_killed(tmp_path, method):
    lay_out(tmp_path, {"p/a.py": OLD, "p/b.py": OLD})
    program = f"""
        import multiprocessing, os, time
        from migrate.cli import main
        from migrate.engine.worker import Worker

        def stall(worker, files):
            os.write(1, b"busy\\n")
            time.sleep(100)

        Worker.handle = stall
        if __name__ == "__main__":
            multiprocessing.set_start_method({method!r})
            main()
    """
    lay_out(tmp_path, {"stall.py": program})
    command = [sys.executable, "stall.py", "check", "p", "-j2"]
    with subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        assert [process.stdout.readline() for _ in range(2)] == [b"busy\n"] * 2
        process.kill()
        # The pipe stays open for as long as any worker lives.
        assert process.communicate(timeout=60)[0] == b""


@linux_only
def test_only_the_cores_that_the_process_may_use_are_counted():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert parallel._cores() == 1
    finally:
        os.sched_setaffinity(0, allowed)


@linux_only
def test_output_to_a_full_disk_gives_a_message_and_status_2(tmp_path):
    lay_out(tmp_path, {"a.py": OLD})
    with Path("/dev/full").open("w") as full:
        done = cli(
            "upgrade", ".", "--diff", cwd=tmp_path, capture_output=False, stdout=full, stderr=subprocess.PIPE
        )
    assert (done.returncode, done.stderr) == (2, "error: No space left on device\n")
