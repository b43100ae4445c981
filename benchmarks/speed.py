"""Time every command beside `ast.parse` and django-upgrade: python benchmarks/speed.py FOLDER=RELEASE ...

Needs `pip install ".[benchmark]"`, git and a POSIX system. The folders are copied, never changed.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from measuring import Cost, least, measure, tool

PARSE_ALL = """
import ast, pathlib, warnings
warnings.simplefilter("ignore")
for path in pathlib.Path().rglob("*.py"):
    try:
        ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):
        pass
"""
LONG_HEAD = "import mindspore as ms\nfrom mindspore import nn, ops\n\nms.set_context(mode=ms.GRAPH_MODE)\n"
LONG_CLASS = """

class Block{n}(nn.Cell):
    def __init__(self, width):
        super().__init__()
        self.dense = nn.Dense(width, width)
        self.norm = nn.BatchNorm1d(width)
        self.resize = ops.ResizeBilinear((width, width))
        self.scale = ms.Parameter(ms.Tensor([1.0], ms.float32), name="scale")

    def construct(self, x):
        y = self.norm(self.dense(x))
        y += ops.reshape(y * self.scale, x.shape) / x.shape[1]
        return self.resize(y).astype(ms.float32)
"""
LARGE = 1000
"""From this many files on, the start of the program does not weigh."""
HOOKED_FILES = 9
# The hook's bar is for a repository of this size, on a machine that parses it in this time.
HOOK_REPOSITORY, HOOK_PARSE_SECONDS = 7000, 6
BARS = {
    "`check`, CPU, over `ast.parse`": 2.2,
    "`upgrade`, CPU, over `ast.parse`": 3.5,
    "`check`, wall time, over django-upgrade": 0.9,
    "`report`, over `check`": 2,
    "`check --write-baseline`, over `check`": 1.2,
    "`verify`, over `check`": 3,
    "`report --format html`, over `check`": 3,
    "`verify --against`, over `check`": 4,
    "One file as a hook checks it, CPU seconds": 0.5,
    "Peak MB of a process": 300,
    "Ten times the files, CPU": 12,
    "One file ten times as long, CPU": 12,
}


class Corpus(NamedTuple):
    folder: Path
    release: str
    files: list[str]


def corpus_of(text: str) -> Corpus:
    name, _, release = text.rpartition("=")
    folder = Path(name).resolve()
    files = sorted(str(path.relative_to(folder)) for path in folder.rglob("*.py") if path.is_file())
    if not name or not files:
        raise argparse.ArgumentTypeError(f"{text} is not a folder of Python and its release, as in src=1.10")
    return Corpus(folder, release, files)


def git(folder: Path, *arguments: str) -> None:
    identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL)


def checkout(corpus: Corpus, copy: Path) -> None:
    shutil.copytree(corpus.folder, copy, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    git(copy, "init", "--quiet")
    git(copy, "add", "--all", "--force")
    git(copy, "-c", "gc.auto=0", "commit", "--quiet", "--no-gpg-sign", "--no-verify", "--message", "old")


def one_round(corpus: Corpus, copy: Path) -> Iterator[tuple[str, Cost]]:
    def msmigrate(command: str, *options: str) -> Cost:
        return measure([tool("msmigrate"), command, ".", "--from", corpus.release, *options], copy)

    yield "ast.parse", measure([sys.executable, "-c", PARSE_ALL], copy)
    yield "check", msmigrate("check")
    yield "django-upgrade", measure([tool("django-upgrade"), "--target-version", "5.0", *corpus.files], copy)
    git(copy, "checkout", "--quiet", ".")
    yield "check --write-baseline", msmigrate("check", "--write-baseline", str(copy.with_suffix(".toml")))
    yield "report", msmigrate("report")
    yield "report --format html", msmigrate("report", "--output", str(copy.with_suffix(".html")))
    yield "verify", msmigrate("verify")
    yield "upgrade", msmigrate("upgrade")
    yield "verify --against", msmigrate("verify", "--against", "HEAD")
    git(copy, "checkout", "--quiet", ".")


def as_hook(corpus: Corpus, copy: Path) -> float:
    """The median of some files that are spread over the repository."""
    files = corpus.files[:: len(corpus.files) // HOOKED_FILES + 1]
    command = [tool("msmigrate"), "check", "--hook", "--to", "latest"]
    return statistics.median(measure([*command, file], copy).cpu for file in files)


def growth(corpus: Corpus, work: Path) -> tuple[float, float]:
    """How the time of an upgrade grows with ten times the files, and with one file ten times as long."""
    command = [tool("msmigrate"), "upgrade", "--diff", "--jobs", "1", "."]
    sample = corpus.files[len(corpus.files) // 2 :][: len(corpus.files) // 20]
    times = []
    for factor in (1, 10):
        many, long = work / f"many{factor}", work / f"long{factor}"
        for target, file in (
            (many / str(number) / file, file) for number in range(factor) for file in sample
        ):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(corpus.folder / file, target)
        long.mkdir()
        (long / "long.py").write_text(
            LONG_HEAD + "".join(LONG_CLASS.format(n=n) for n in range(300 * factor))
        )
        runs = (many, corpus.release), (long, "1.10")
        times.append([measure([*command, "--from", release], folder).cpu for folder, release in runs])
    return times[1][0] / times[0][0], times[1][1] / times[0][1]


def benchmark(corpus: Corpus, runs: int) -> tuple[dict[str, Cost], dict[str, float]]:
    """What each command costs, and the measures that have a bar."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "copy")
        checkout(corpus, copy)
        # The commands take turns, so that a slow spell of the machine falls on all of them.
        rounds = [dict(one_round(corpus, copy)) for _ in range(runs)]
        costs = {name: least([found[name] for found in rounds]) for name in rounds[0]}
        check, parse = costs["check"], costs["ast.parse"]
        results = {f"`{name}`, over `check`": cost.cpu / check.cpu for name, cost in costs.items()}
        results["Peak MB of a process"] = max(cost.megabytes for cost in costs.values())
        if len(corpus.files) >= LARGE:
            results |= {f"`{name}`, CPU, over `ast.parse`": costs[name].cpu / parse.cpu for name in costs}
            results["`check`, wall time, over django-upgrade"] = check.wall / costs["django-upgrade"].wall
            files, length = growth(corpus, Path(scratch))
            results |= {"Ten times the files, CPU": files, "One file ten times as long, CPU": length}
        if len(corpus.files) >= HOOK_REPOSITORY:
            seconds = as_hook(corpus, copy) * HOOK_PARSE_SECONDS / parse.cpu
            results["One file as a hook checks it, CPU seconds"] = seconds
    return costs, {name: results[name] for name in BARS if name in results}


def table(heads: list[str], rows: list[list[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (heads, *rows)]
    return "\n".join([lines[0], "|---|" + "--:|" * (len(heads) - 1), *lines[1:], ""])


def against_bar(value: float | None, bar: float) -> str:
    if value is None:
        return ""
    return f"{value:.3g}" if value <= bar else f"**{value:.3g}**"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=corpus_of, metavar="FOLDER=RELEASE")
    parser.add_argument("--runs", type=int, default=3, help="the best of this many runs counts")
    arguments = parser.parse_args()
    costs, results = zip(*(benchmark(corpus, arguments.runs) for corpus in arguments.corpora), strict=True)
    names = [f"{corpus.folder.name}, {len(corpus.files):,} files" for corpus in arguments.corpora]
    spent = [
        [f"`{name}`", *(f"{c[name].cpu:.1f} s, {c[name].megabytes:.0f} MB" for c in costs)]
        for name in costs[0]
    ]
    print(table(["CPU and peak memory", *names], spent))
    rows = [[name, f"{bar}", *(against_bar(r.get(name), bar) for r in results)] for name, bar in BARS.items()]
    print(table(["Measure; bold misses its goal", "Goal", *names], rows))
    return any(value > BARS[name] for found in results for name, value in found.items())


if __name__ == "__main__":
    sys.exit(main())
