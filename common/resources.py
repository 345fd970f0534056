"""How many cores and how much memory a command may use."""

import math
import os
import re
from dataclasses import dataclass
from pathlib import Path

from cohortwise.common.errors import CohortwiseError

_UNITS = {"m": 2**20, "g": 2**30, "t": 2**40}
_LEAST_MEMORY = 512 * 2**20
_DEFAULT_MEMORY = 4 * 2**30
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_CGROUP_QUOTAS = (
    ["/sys/fs/cgroup/cpu.max"],
    ["/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "/sys/fs/cgroup/cpu/cpu.cfs_period_us"],
)


@dataclass(frozen=True)
class Resources:
    jobs: int
    memory_bytes: int


def resources(jobs: int | None = None, memory: str | None = None) -> Resources:
    """What the user asked for, or else what the machine, container or cluster job allows."""
    if jobs is not None and jobs < 1:
        raise CohortwiseError(f"--jobs is {jobs}. Give the number of cores to use, 1 or more.")
    return Resources(
        jobs=jobs or _allowed_cores(),
        memory_bytes=_parse_size(memory) if memory else min(_DEFAULT_MEMORY, _allowed_memory()),
    )


def _parse_size(text: str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?)\s*([mgt])i?b?", text.strip().lower())
    size = int(float(match[1]) * _UNITS[match[2]]) if match else 0
    if size < _LEAST_MEMORY:
        raise CohortwiseError(f"--memory is {text}. Give a size of 512MB or more, such as 4GB.")
    return size


def _allowed_cores() -> int:
    # joblib knows all this too, but importing it would add a tenth to a warm extraction.
    affinity = getattr(os, "sched_getaffinity", None)
    limits = [len(affinity(0)) if affinity else os.cpu_count() or 1]
    for files in _CGROUP_QUOTAS:
        words = " ".join(map(_read_if_there, files)).split()
        if len(words) == 2 and words[0].isdigit():
            limits.append(math.ceil(int(words[0]) / int(words[1])))
    if cores := int(os.environ.get("SLURM_CPUS_PER_TASK", 0)):
        limits.append(cores)
    return min(limits)


def _allowed_memory() -> int:
    import psutil

    limits = [psutil.virtual_memory().total]
    limits += [int(text) for text in map(_read_if_there, _CGROUP_LIMITS) if text.isdigit()]
    if megabytes := int(os.environ.get("SLURM_MEM_PER_NODE", 0)):
        limits.append(megabytes * 2**20)
    return min(limits) * 3 // 4


def _read_if_there(file: str) -> str:
    return Path(file).read_text().strip() if Path(file).exists() else ""
