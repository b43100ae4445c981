"""Spread a large run over the processor's cores. A small one stays in this process."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence

from migrate.engine.model import FileResult, Problem, SourceFile
from migrate.engine.order import Turn, in_turn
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
    # A forked process inherits this worker, and with it what the worker has read.
    _worker = make_worker()
    turns = in_turn(files, _worker.read_ahead() if len(files) >= 2 * _FILES_PER_PROCESS else {})
    jobs = jobs or min(_cores(), len(files) // _FILES_PER_PROCESS)
    jobs = min(jobs, len(files), _MAX_PROCESSES)
    if jobs < 2:
        yield from (result for turn in turns for result in _worker.handle([turn.file]))
        return
    batches = list(_batches(turns, jobs))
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


def latest_worker() -> Worker:
    """For what `handle_all` has left, with what this process has read already."""
    assert _worker is not None
    return _worker


def _cores() -> int:
    """Those that this process may use: a cluster's job gets few of its machine's."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _batches(turns: Sequence[Turn], jobs: int) -> Iterator[Batch]:
    """Neighbours share their parsed imports, so batches are large; but small at the end, so none waits."""

    def closeness(cut: int) -> int:
        neighbours = [turn.folders for turn in turns[cut - 1 : cut + 1]]
        return len(os.path.commonprefix(neighbours)) if cut < len(turns) else -1  # noqa: RUF071

    start = 0
    while start < len(turns):
        size = min(_MAX_BATCH, -(-(len(turns) - start) // (jobs * 3)))
        end = min(range(start + size, start + size // 2, -1), key=closeness)
        yield [turn.file for turn in turns[start:end]]
        start = end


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
