import pytest

from cohortwise import CohortwiseError
from cohortwise.common.resources import Resources, resources


def test_what_is_asked_for_is_used():
    assert resources(3, "1.5 GiB") == Resources(3, 3 * 2**29)


def test_defaults_respect_a_cluster_job(monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "1024")
    assert resources() == Resources(1, 768 * 2**20)


@pytest.mark.parametrize("asked", [{"jobs": 0}, {"memory": "4"}, {"memory": "1MB"}])
def test_nonsense_is_refused(asked):
    with pytest.raises(CohortwiseError, match="Give"):
        resources(**asked)
