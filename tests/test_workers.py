"""Other processes and a Dask cluster give what one process gives.

These tests stand together so that they share their workers, each of which takes seconds to start.
"""

import pytest
from pandas.testing import assert_frame_equal

from lufe_edge.study.harness import compare
from lufe_edge.study.settings import MethodGrid
from tests.study.tables import QUICK, dataset
from tests.training.tables import rings, table_of, train

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def started():
    from distributed import LocalCluster

    local = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    with LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster:
        yield cluster


@pytest.fixture
def cluster(started):
    started.scheduler.transition_log.clear()
    return started


def tasks_done(cluster):
    return sum(step[2] == "memory" for step in cluster.scheduler.transition_log)


def scores(**where):
    return compare([dataset()], MethodGrid(k=(2,)), QUICK, **where).scores


def model(**where):
    options = {"k": 3, "centres": 8, "selector": "forward"}
    return train(table_of(*rings(120)), **options, **where).model.model_dump_json()


def test_they_give_the_same_comparison(cluster):
    alone = scores()
    assert_frame_equal(scores(jobs=2), alone)
    assert_frame_equal(scores(scheduler=cluster.scheduler_address), alone)
    assert tasks_done(cluster) >= 6


def test_they_find_the_same_model(cluster):
    alone = model()
    assert model(jobs=2) == alone
    assert model(scheduler=cluster.scheduler_address) == alone
    assert tasks_done(cluster) >= 6
