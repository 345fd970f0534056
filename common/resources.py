"""How many cores and how much memory a command may use."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from cohortwise.common.errors import CohortwiseError

_UNITS = {"m": 2**20, "g": 2**30, "t": 2**40}
_LEAST_MEMORY = 512 * 2**20
_DEFAULT_MEMORY = 4 * 2**30
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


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
    from joblib import cpu_count  # knows of affinity and cgroup quotas; slow to import

    return min(int(cpu_count()), int(os.environ.get("SLURM_CPUS_PER_TASK", 2**16)))


def _allowed_memory() -> int:
    import psutil

    limits = [psutil.virtual_memory().total]
    texts = [Path(file).read_text().strip() for file in _CGROUP_LIMITS if Path(file).exists()]
    limits += [int(text) for text in texts if text.isdigit()]
    if megabytes := int(os.environ.get("SLURM_MEM_PER_NODE", 0)):
        limits.append(megabytes * 2**20)
    return min(limits) * 3 // 4
