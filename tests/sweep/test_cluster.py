"""A real Dask scheduler and two worker processes, all on loopback."""

import ctypes
import json
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import pandas as pd
import pytest
import xarray as xr

import motorlearn as ml
from motorlearn.core import cluster as cluster_module

IS_WINE = sys.platform == "win32" and hasattr(ctypes.cdll.ntdll, "wine_get_version")
if IS_WINE and sys.version_info < (3, 13):
    pytest.skip(
        "Dask waits for ever for Wine's clock to tick as Windows' does", allow_module_level=True
    )
distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.xdist_group("cluster")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with ExitStack() as stack:

        def start(*arguments):
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *arguments, *LOOPBACK],
                cwd=folder,
                stderr=subprocess.DEVNULL,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        described = folder / "scheduler.json"
        scheduler = start("scheduler", "--port", "0", "--scheduler-file", described)
        wait_for(lambda: described.exists() and described.read_text().endswith("}"))
        address = json.loads(described.read_text())["address"]
        options = ["--no-nanny", "--nthreads", "1", "--local-directory", folder]
        workers = [start("worker", address, *options) for _ in range(2)]
        client = stack.enter_context(distributed.Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        yield SimpleNamespace(address=address, client=client, scheduler=scheduler, workers=workers)


def tasks_done(cluster):
    return sum(cluster.client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_the_command_gives_the_local_numbers(cluster, command, tmp_path):
    (tmp_path / "study.toml").write_text(
        'model = "hml"\nprotocol.sessions = 1\ngrid = { eta = [1, 2], synergies = [2, 4] }'
    )
    local, before = ml.sweep(tmp_path / "study.toml"), tasks_done(cluster)
    command("sweep", "study.toml", "--out", "out", "--scheduler", cluster.address)
    assert tasks_done(cluster) == before + 4
    xr.testing.assert_equal(ml.load(tmp_path / "out").arrays, local.arrays)


def test_many_files_are_fitted_as_they_are_locally(cluster, command, tmp_path):
    for name, person in ml.simulate("single-rate", runs=3).data.groupby("participant"):
        person.to_csv(tmp_path / f"{name}.csv", index=False)
    files = sorted(tmp_path.glob("*.csv"))
    local, before = ml.fit(files, "single-rate"), tasks_done(cluster)
    command("fit", *files, "--model", "single-rate", "--out", "out", "--scheduler", cluster.address)
    assert tasks_done(cluster) > before
    pd.testing.assert_frame_equal(
        ml.load(tmp_path / "out").parameters, local.parameters, check_exact=True
    )


def test_cursor_recordings_are_fitted_as_they_are_locally(cluster):
    short = {"sessions": 1, "trials": 20, "trial_duration": 2.5}
    data = ml.read(ml.simulate("hml", short, runs=2, trajectories=True))
    options = {"method": "nsga2", "generations": 1}
    local, before = ml.fit(data, **options), tasks_done(cluster)
    with ml.cluster(cluster.address) as executor:
        remote = ml.fit(data, executor=executor, **options)
    assert tasks_done(cluster) == before + 2
    pd.testing.assert_frame_equal(remote.parameters, local.parameters, check_exact=True)


def test_recovery_is_as_it_is_locally(cluster):
    local, before = ml.recover("single-rate", participants=4), tasks_done(cluster)
    with ml.cluster(cluster.address) as executor:
        remote = ml.recover("single-rate", participants=4, executor=executor)
    assert tasks_done(cluster) > before
    for name, table in local.tables.items():
        pd.testing.assert_frame_equal(remote.tables[name], table, check_exact=True)


def hide_from_cluster(cluster, folder):
    """Make a folder's files missing for the workers and the scheduler, as on other computers."""

    def hide(hidden):
        def refuse(event, arguments):
            if event == "open" and str(arguments[0]).startswith(hidden):
                raise FileNotFoundError(arguments[0])

        sys.addaudithook(refuse)

    cluster.client.run(hide, str(folder))
    cluster.client.run_on_scheduler(hide, str(folder))


def test_workers_need_no_copy_of_a_users_model_or_its_neighbours(
    cluster, command, users_study, tmp_path
):
    hide_from_cluster(cluster, users_study.parent)
    with pytest.raises(FileNotFoundError):
        cluster.client.run(users_study.with_name("rules.py").read_text)
    local, before = ml.sweep(users_study), tasks_done(cluster)
    command("sweep", users_study, "--out", "out", "--scheduler", cluster.address)
    assert tasks_done(cluster) == before + 2
    xr.testing.assert_equal(ml.load(tmp_path / "out").arrays, local.arrays)


def test_a_killed_worker_changes_no_number(cluster, tmp_path):
    study = {"model": "hml", "runs": 64, "set": {"sessions": 4}, "grid": {"eta": range(1, 17)}}
    local = ml.sweep(study)

    def saved():
        return len(list(tmp_path.glob("*/*.chunk")))

    with ml.cluster(cluster.address) as executor, ThreadPoolExecutor(1) as background:
        remote = background.submit(ml.sweep, study, executor=executor, partial=tmp_path)
        wait_for(lambda: remote.done() or saved() >= 2)
        cluster.workers[0].kill()
        at_the_kill = saved()
        xr.testing.assert_identical(remote.result(timeout=120).arrays, local.arrays)
    assert at_the_kill < saved()
    assert len(cluster.client.nthreads()) == 1


def test_a_lost_scheduler_is_named_and_finished_chunks_are_kept(cluster, command, tmp_path):
    """This ends the cluster, so it is the last test to use it."""
    (tmp_path / "study.toml").write_text(
        'model = "hml"\nset.sessions = 1\ngrid.eta = { first = 1, last = 5, count = 20000 }'
    )
    with ThreadPoolExecutor(1) as background:
        arguments = ("sweep", "study.toml", "--scheduler", cluster.address)
        done = background.submit(command, *arguments, exits=2, timeout=120)
        wait_for(lambda: done.done() or any(tmp_path.glob("*/*-partial/*/*.chunk")))
        cluster.scheduler.kill()
        assert "went away" in done.result().stderr
    assert any(tmp_path.glob("*/*-partial/*/*.chunk"))


def test_an_answer_that_is_lost_with_the_scheduler_is_not_awaited(monkeypatch):
    async def lose_the_scheduler(client, *_, **__):
        await scheduler.scheduler.close()
        raise OSError

    local = {"processes": False, "n_workers": 1, "dashboard_address": None}
    with distributed.LocalCluster(**local) as scheduler:
        monkeypatch.setattr(distributed.Client, "_gather", lose_the_scheduler)
        monkeypatch.setattr(cluster_module, "_CONNECT_SECONDS", 0.5)
        with (
            pytest.raises(ml.InputError, match="went away"),
            ml.cluster(scheduler.scheduler_address) as executor,
        ):
            executor.submit(abs, -1).result(timeout=20)


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(cluster_module, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:  # Bound, so that nobody else has the port, but not listening.
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(ml.InputError, match=f"answers at {address}"), ml.cluster(address):
            pass


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ml.InputError, match=r"\.\[cluster\]"), ml.cluster(""):
        pass
