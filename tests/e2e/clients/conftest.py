from functools import partial

import pytest
from driver import DRIVERS, Driver
from nodes import Cluster
from relay import Relay
from rig.postgres import postgres


@pytest.fixture
def launch():
    """Starts the driver of that name, for servers or addresses."""
    drivers = []

    def start(name, *servers, **options):
        addresses = [getattr(server, "address", server) for server in servers]
        drivers.append(Driver(name, {"addresses": addresses, **options}))
        return drivers[-1]

    yield start
    for driver in drivers:
        driver.kill()


@pytest.fixture(params=DRIVERS)
def connect(request, launch):
    """Starts a driver. A test that uses this runs once for each."""
    return partial(launch, request.param)


@pytest.fixture
def connect_all(launch):
    """Starts every driver, so that a scenario which lets time pass does so once for them all."""
    return lambda *servers, **options: [launch(name, *servers, **options) for name in DRIVERS]


@pytest.fixture
def client(server, connect):
    return connect(server)


@pytest.fixture
def relay(server):
    """The network between `server` and the clients that connect to this."""
    with Relay(server.grpc_port) as network:
        yield network


@pytest.fixture(scope="module")
def database():
    with postgres() as shared:
        yield shared


@pytest.fixture
def cluster(database, tmp_path):
    with Cluster(database, tmp_path) as nodes:
        yield nodes.grow(3)
