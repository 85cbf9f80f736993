import os
import signal
import socket
import ssl
from contextlib import suppress
from http.client import HTTPConnection
from pathlib import Path

import distributed
import pandas as pd
import pytest

import edgewise as ew
from edgewise.runtime.cluster import local_cluster
from edgewise.runtime.executor import Runtime
from edgewise.simulate.networks import random_network
from edgewise.simulate.studies import genetic_study


@pytest.fixture(scope="module")
def client():
    with (
        local_cluster(2) as cluster,
        distributed.Client(cluster, set_as_default=False) as connected,
    ):
        yield connected


def test_pinned_items_find_the_state_that_they_left(client):
    def visit(seen, item):
        seen.append(item)
        return os.getpid(), seen.count(item)

    seen = []
    with Runtime(scheduler=client) as runtime:
        assert runtime.width == 2
        first, second = (runtime.spread(visit, seen, range(2), pinned=True) for _ in range(2))
    assert len({os.getpid(), *(pid for pid, _ in first)}) == 3
    assert second == [(pid, 2) for pid, _ in first]


def test_a_worker_that_arrives_late_joins_in(monkeypatch):
    monkeypatch.setattr("edgewise.runtime.cluster._SECONDS_BETWEEN_ROLL_CALLS", 0)
    with (
        distributed.LocalCluster(
            n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Runtime(scheduler=cluster.scheduler_address) as runtime,
    ):
        items = dict.fromkeys(range(99))
        pids = runtime._cluster.run(lambda *_: os.getpid(), None, items, pinned=False)
        first = next(pids)[1]
        cluster.scale(2)
        cluster.wait_for_workers(2)
        assert len({first, *(pid for _, pid in pids)}) == 2


def test_causal_edges_are_the_same_on_threads_and_on_a_cluster(client):
    data = random_network("mixed", 15, 500).data
    one = ew.learn_causal(data, bootstrap=6, threads=1).edges
    for where in ({"threads": 3}, {"scheduler": client}):
        pd.testing.assert_frame_equal(ew.learn_causal(data, bootstrap=6, **where).edges, one)


def test_layers_edges_are_the_same_on_threads_and_on_a_cluster(client):
    layers = genetic_study(150, 3000, 20, 2).layers
    settings = {"bootstrap": 3, "selection": "cv", "folds": 3}
    one = ew.learn_layers(layers, threads=1, **settings).network.edges
    for where in ({"threads": 3}, {"scheduler": client}):
        edges = ew.learn_layers(layers, **settings, **where).network.edges
        pd.testing.assert_frame_equal(edges, one)


def test_a_file_that_workers_cannot_see(client, tmp_path):
    with Runtime(scheduler=client) as runtime, pytest.raises(ew.InputError, match=r"study\.bed"):
        runtime.spread(lambda path, _: Path(path).read_bytes(), tmp_path / "study.bed", range(2))


def test_a_worker_on_another_version(client):
    def pretend(version):
        import edgewise.version

        edgewise.version.__version__ = version

    client.run(pretend, "0.0.1", workers=[min(client.nthreads())])
    try:
        with pytest.raises(ew.InputError, match=r"runs edgewise 0\.0\.1"):
            Runtime(scheduler=client).__enter__()
    finally:
        client.run(pretend, ew.__version__)


def test_a_scheduler_that_cannot_be_reached(monkeypatch):
    monkeypatch.setattr("edgewise.runtime.cluster.CONNECT_SECONDS", 0.5)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(ew.InputError, match="No Dask scheduler answers"):
            Runtime(scheduler=address).__enter__()


def test_local_starts_worker_processes():
    with Runtime(scheduler="local", threads=1) as runtime:
        assert runtime.spread(lambda *_: os.getpid(), None, [0]) != [os.getpid()]


@pytest.mark.parametrize("pinned", [False, True])
def test_a_killed_worker_costs_only_its_tasks(client, tmp_path, pinned):
    def double(marker, item):
        if item == 5 and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return 2 * item

    with Runtime(scheduler=client) as runtime:
        results = runtime.spread(double, tmp_path / "killed", range(12), pinned=pinned)
    assert (tmp_path / "killed").exists()
    assert results == list(range(0, 24, 2))
    client.wait_for_workers(2)


def test_a_local_cluster_admits_only_its_own_run(client):
    address = client.scheduler.address
    assert address.startswith("tls://127.0.0.1:")
    stranger = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    stranger.check_hostname, stranger.verify_mode = False, ssl.CERT_NONE
    heard = b""  # The scheduler greets whomever it admits.
    with (
        socket.create_connection(("127.0.0.1", int(address.rpartition(":")[2])), 10) as line,
        suppress(ssl.SSLError, ConnectionError),
        stranger.wrap_socket(line) as secured,
    ):
        heard = secured.recv(1)
    assert not heard
    port = client.scheduler_info()["services"]["dashboard"]
    page = HTTPConnection("127.0.0.1", port)
    page.request("GET", "/json/identity.json")
    assert page.getresponse().status == 404
