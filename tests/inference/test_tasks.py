import os

import joblib
import pytest

from pilotage.errors import InputError
from pilotage.inference.tasks import TaskFailure, run_tasks
from pilotage.settings import resolve


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_error_costs_only_its_own_task(jobs):
    tasks = {str(i): (12, i) for i in range(5)}
    results = dict(run_tasks(divmod, tasks, resolve(jobs=jobs, progress=False), ""))
    assert "ZeroDivisionError" in results.pop("0").message
    assert results == {"1": (12, 0), "2": (6, 0), "3": (4, 0), "4": (3, 0)}


def test_a_task_that_kills_its_worker_costs_no_other():
    tasks = {str(i): (i,) for i in range(6)}
    settings = resolve(jobs=2, progress=False)
    results = dict(run_tasks(lambda i: os._exit(9) if i == 1 else i, tasks, settings, ""))
    assert isinstance(results.pop("1"), TaskFailure)
    assert results == {str(i): i for i in (0, 2, 3, 4, 5)}


def test_joblib_still_works_afterwards():
    tasks, settings = {"a": (-1,), "b": (-2,)}, resolve(jobs=2, progress=False)
    assert dict(run_tasks(abs, tasks, settings, "")) == {"a": 1, "b": 2}
    assert joblib.Parallel(2)(joblib.delayed(abs)(-i) for i in range(3)) == [0, 1, 2]


def test_a_bad_scheduler_address_is_bad_input():
    with pytest.raises(InputError, match="cannot reach the scheduler"):
        list(run_tasks(abs, {"a": (1,)}, resolve(scheduler="nonsense://127.0.0.1:1"), ""))
