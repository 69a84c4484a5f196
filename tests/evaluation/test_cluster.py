"""A real Dask scheduler with two worker processes, on this machine only."""

import os
import socket
import time
from threading import Thread

import joblib
import psutil
import pytest
from pandas.testing import assert_frame_equal

import mlkit
from mlkit.cli import main
from mlkit.evaluation import parallel

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **settings) as cluster, cluster.get_client() as ours:
        yield ours


def analysed():
    study = mlkit.simulate.linear(30, 10, repeats=2).study
    result = mlkit.compare(study, ["lasso", "mkl"], folds=3, repeats=2)
    return result.predictions, result.permutation_test(permutations=12).null.tolist()


@pytest.fixture(scope="module")
def serial():
    return analysed()


def test_results_equal_a_serial_runs(client, serial):
    with distributed.get_task_stream(client) as stream, joblib.parallel_config(backend="dask"):
        predictions, null = analysed()
    assert_frame_equal(predictions, serial[0], check_exact=True)
    assert null == serial[1] and len({task["worker"] for task in stream.data}) == 2


@pytest.mark.parametrize("simulator", ["linear", "regression", "survival"])
def test_the_default_analysis_of_each_outcome_equals_a_serial_runs(client, simulator):
    study = getattr(mlkit.simulate, simulator)(60, 12).study
    study = study.replace(metadata=study.metadata.assign(site=["a", "b"] * 30), batch="site")

    def tables():
        result = mlkit.compare(study, folds=3, repeats=1)
        return result.predictions, result.explain(), result.transfer()

    with distributed.get_task_stream(client) as stream, joblib.parallel_config(backend="dask"):
        from_cluster = tables()
    assert len(stream.data) > 6
    for theirs, ours in zip(from_cluster, tables(), strict=True):
        assert_frame_equal(theirs, ours, check_exact=True)


def test_the_data_reach_each_worker_once(client):
    def received(dask_worker):
        return sum(transfer["total"] for transfer in dask_worker.transfer_incoming_log)

    before, data = sum(client.run(received).values()), bytes(range(256)) * 40_000
    with parallel.cluster(client.scheduler.address):
        sizes = parallel.run(lambda d, k: time.sleep(0.1) or len(d), data, [(0,)] * 20, None, "")
    assert sizes == [len(data)] * 20
    assert sum(client.run(received).values()) - before < 1.1 * len(data)


def test_the_appendix_is_the_same_from_a_cluster(client, root, tmp_path, monkeypatch):
    monkeypatch.setattr("mlkit.appendix.folder.write", lambda r, f: f.mkdir() or r.write(f))
    monkeypatch.setattr("mlkit.appendix.analysis.run.checked", lambda *_: ["gp_mkl"])
    command = ["appendix", str(root / "notebooks/example_study/study.toml"), "--permutations=2"]
    with distributed.get_task_stream(client) as stream:
        assert main([*command, "-o", f"{tmp_path}/a", "--scheduler", client.scheduler.address]) == 0
    assert main([*command, "-o", f"{tmp_path}/b"]) == 0
    assert len(stream.data) > 15
    for path in tmp_path.glob("a/results/*"):
        assert path.read_bytes() == (tmp_path / "b/results" / path.name).read_bytes()


def test_a_worker_can_be_killed_part_way(client, serial):
    pids, killed = client.run(os.getpid), []

    def kill_the_holder_of_the_data():
        while not killed:
            held = [w for key, w in client.who_has().items() if key.startswith("mlkit-data") and w]
            if held and client.processing().get(held[0][0]):
                psutil.Process(pids[held[0][0]]).kill()
                killed.append(held[0][0])

    Thread(target=kill_the_holder_of_the_data, daemon=True).start()
    with parallel.cluster(client.scheduler.address):
        predictions, null = analysed()
    assert killed and null == serial[1]
    assert_frame_equal(predictions, serial[0], check_exact=True)


def test_an_unreachable_scheduler_is_named(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(parallel, "CONNECT_SECONDS", 1)
    with socket.socket() as ours:  # a port that is held, so nothing else can be listening on it
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert main(["appendix", "twins", "-o", f"{tmp_path}/a", "--scheduler", address]) == 2
    assert f"No Dask scheduler answered at {address}" in capsys.readouterr().err
    assert not any(tmp_path.iterdir())
