"""Spread a large run over the processor's cores. A small one stays in this process."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence

from migrate.engine.model import FileResult, Problem, SourceFile
from migrate.engine.worker import Worker

# Starting a process costs about as much as checking this many files.
_FILES_PER_PROCESS = 100
_MAX_BATCH = 160
_MAX_PROCESSES = 32
_worker: Worker | None = None
"""The one of this process, which a forked process inherits."""

MakeWorker = Callable[[], Worker]
Batch = Sequence[SourceFile]


def handle_all(
    files: Sequence[SourceFile], make_worker: MakeWorker, jobs: int | None
) -> Iterator[FileResult]:
    """The results come in no particular order."""
    global _worker
    if _worker is not None:
        # Not when its run ends, since the program mostly ends too.
        _worker.close()
        _worker = None
    # Scripts import from the folders below them, so a file is mostly parsed before its own turn, and once.
    files = sorted(files, key=_folders)
    jobs = jobs or min(_cores(), len(files) // _FILES_PER_PROCESS)
    jobs = min(jobs, len(files), _MAX_PROCESSES)
    if jobs < 2:
        _worker = make_worker()
        yield from (result for file in files for result in _worker.handle([file]))
        return
    batches = list(_batches(files, jobs))
    if len(files) >= _FILES_PER_PROCESS * jobs and _is_forking():
        # A forked process inherits this worker, and with it what the worker has read.
        _worker = make_worker()
        _worker.read_ahead()
    yield from _in_processes(make_worker, batches, jobs)
    # A worker died, as when the system runs out of memory. Go on one file at a time to find the cause.
    singles: list[Batch] = [[file] for batch in batches for file in batch]
    while singles:
        yield from _in_processes(make_worker, singles, 1)
        if singles:
            [file] = singles.pop(0)
            yield FileResult(
                file, problem=Problem(file.shown, "was left as it is: the process handling it died")
            )


def worker_after_run(make_worker: MakeWorker) -> Worker:
    """One for what `handle_all` has left, with what this process has read already."""
    global _worker
    _worker = _worker or make_worker()
    return _worker


def _cores() -> int:
    """Those that this process may use: a cluster's job gets few of its machine's."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _folders(file: SourceFile) -> list[str]:
    return file.shown.split("/")[:-1]


def _batches(files: Sequence[SourceFile], jobs: int) -> Iterator[Batch]:
    """Neighbours share their parsed imports, so batches are large; but small at the end, so none waits."""

    def closeness(cut: int) -> int:
        neighbours = [_folders(file) for file in files[cut - 1 : cut + 1]]
        return len(os.path.commonprefix(neighbours)) if cut < len(files) else -1  # noqa: RUF071

    start = 0
    while start < len(files):
        size = min(_MAX_BATCH, -(-(len(files) - start) // (jobs * 3)))
        end = min(range(start + size, start + size // 2, -1), key=closeness)
        yield files[start:end]
        start = end


def _is_forking() -> bool:
    import multiprocessing

    return multiprocessing.get_start_method() == "fork"


def _in_processes(make_worker: MakeWorker, batches: list[Batch], jobs: int) -> Iterator[FileResult]:
    """Leaves in `batches` those that were not finished."""
    from concurrent.futures import ProcessPoolExecutor
    from concurrent.futures.process import BrokenProcessPool

    pool = ProcessPoolExecutor(jobs, initializer=_start, initargs=(make_worker, gc.get_threshold()))
    done = 0
    try:
        for results in pool.map(_handle, batches):
            done += 1
            yield from results
    except BrokenProcessPool:
        pass
    finally:
        pool.shutdown(cancel_futures=True)
        del batches[:done]


def _start(make_worker: MakeWorker, collecting: tuple[int, int, int]) -> None:
    global _worker
    # Ctrl-C reaches the whole process group, and the main process answers it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.set_threshold(*collecting)
    if _worker is None:
        _worker = make_worker()


def _end_with_parent() -> None:
    """A main process that is killed cannot close its pool."""
    import multiprocessing

    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _handle(batch: Batch) -> list[FileResult]:
    assert _worker is not None
    return [result for file in batch for result in _worker.handle([file])]
