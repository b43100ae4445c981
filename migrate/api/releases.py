"""Release numbers, as users write them and as they are shown."""

from functools import lru_cache

from packaging.version import Version

from migrate.errors import InputError

Release = Version


@lru_cache(maxsize=256)
def parse_release(text: str) -> Release:
    """Read `2.2`, `2.2.11`, `v2.0.0-rc1` or `2.0.0-alpha`. A build's `.post1` or `+cpu` is dropped."""
    try:
        version = Version(text)
    except ValueError:  # InvalidVersion, or a number of thousands of digits
        version = None
    if version is None or version.epoch or not 2 <= len(version.release) <= 3:
        raise InputError(f"{text!r} is not a MindSpore release. Write one like 2.2, 2.2.11 or 2.0.0rc1.")
    return Version(f"{version.major}.{version.minor}.{version.micro}{_stage(version)}")


def label(release: Release) -> str:
    """The shortest usual spelling: "2.10", "2.2.11", "2.0.0rc1"."""
    minor = f"{release.major}.{release.minor}"
    return f"{minor}.{release.micro}{_stage(release)}" if release.micro or release.pre else minor


def _stage(release: Release) -> str:
    return f"{release.pre[0]}{release.pre[1]}" if release.pre else ""
