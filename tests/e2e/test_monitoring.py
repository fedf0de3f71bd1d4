"""The metrics, the dashboard and the alert rules, against a real Prometheus."""

import json
import os
import re
import shutil
import signal
import subprocess
import urllib.parse
import urllib.request
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from harness import ROOT, Server, free_port, wait_until

# isort: split
from rung.v1 import batch_pb2, leaderboard_pb2, queue_pb2

ALERTS = ROOT / "helm/rung/files/alerts.yaml"
DASHBOARD = ROOT / "helm/rung/files/dashboard.json"
ALERT_TESTS = ROOT / "tests/e2e/alerts_test.yaml"
CLUSTER_ONLY = re.compile("rung_(replica_lag|log_epoch|database_reachable|forward)")


def get(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
        return reply.read().decode()


def promtool(*arguments, **options):
    done = subprocess.run(["promtool", *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def running(command, **options):
    """Kills the command at the end, with whatever it has started."""
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def prometheus(server, folder):
    """Asks a Prometheus that scrapes the server, with the Compose stack's settings but faster."""
    settings = (ROOT / "docker/prometheus.yaml").read_text()
    settings = settings[: settings.index("    dns_sd_configs:")]  # Only Compose has those names.
    settings = settings.replace("rung:7401", server.metrics_address).replace("5s", "500ms")
    (folder / "prometheus.yaml").write_text(settings)
    shutil.copy(ALERTS, folder)
    address = f"127.0.0.1:{free_port()}"
    command = ["prometheus", "--config.file=prometheus.yaml", "--storage.tsdb.path=tsdb"]

    def ask(expression):
        reply = get(f"http://{address}/api/v1/query?query={urllib.parse.quote(expression)}")
        return [one for one in json.loads(reply)["data"]["result"] if one["value"][1] != "NaN"]

    log = folder / "prometheus.log"
    with log.open("w") as errors:
        with running([*command, f"--web.listen-address={address}"], cwd=folder, stderr=errors):
            wait_until(lambda: "Server is ready" in log.read_text(), "Prometheus to start")
            yield ask


@pytest.fixture
def demo_load(server):
    with running(server.cli_command("demo")) as load:
        yield
        assert load.poll() is None


def dashboard_queries():
    for panel in json.loads(DASHBOARD.read_text())["panels"]:
        for target in panel.get("targets", []):
            yield target["expr"].replace("$__rate_interval", "1m").replace("$instance", ".*")


def expect_data(server, folder, cluster_only):
    """For the dashboard's queries and the alerts' metrics: those of a cluster, or the rest."""
    alerts_read = set(re.findall(r"\b(?:rung|process)_\w+", ALERTS.read_text()))
    every = *dashboard_queries(), *alerts_read
    unanswered = [one for one in every if bool(CLUSTER_ONLY.search(one)) == cluster_only]
    assert len(unanswered) > (4 if cluster_only else 40)

    def all_answered():
        unanswered[:] = [expression for expression in unanswered if not query(expression)]
        return not unanswered

    with prometheus(server, folder) as query:
        wait_until(all_answered, unanswered, timeout=60)
    promtool("check", "metrics", input=server.scrape())


def test_every_dashboard_query_and_alert_has_data_under_the_demo_load(server, demo_load, tmp_path):
    server.cli("task", "q", "missing", check=False)  # None of the demo's calls fails.
    expect_data(server, tmp_path, cluster_only=False)


def test_every_alert_fires_when_it_should_and_not_before():
    promtool("test", "rules", ALERT_TESTS)
    tested = set(re.findall(r"alertname: (\w+)", ALERT_TESTS.read_text()))
    assert tested == set(re.findall(r"alert: (\w+)", ALERTS.read_text()))


def test_a_scrape_does_not_grow_with_the_number_of_keys(server):
    def add_keys(numbers):
        batch = batch_pb2.ExecuteRequest()
        for n in numbers:
            batch.operations.add(
                add_score=leaderboard_pb2.AddScoreRequest(board=f"b{n}", member="m")
            )
            batch.operations.add(schedule=queue_pb2.ScheduleRequest(queue=f"q{n}"))
        server.batch.Execute(batch)
        return server.scrape().count("\n")

    assert add_keys(range(300)) == add_keys(range(300, 5000))
    assert server.metric("rung_keys") == 10_000


def test_commit_times_count_every_commit(server):
    for score in range(5):
        server.cli("add", "arena", "mia", score)
    wait_until(lambda: server.metric("rung_commits_total") == 5, "the last commit to be counted")
    assert server.metric("rung_commit_duration_seconds_bucket", le="+Inf") == 5
    assert server.metric("rung_commit_duration_seconds_sum") > 0


def test_due_and_paused_queues_are_told_apart(server):
    server.cli("schedule", "mail", "now")
    server.cli("schedule", "mail", "later", "--in", "1h")
    assert server.metric("rung_queue_due_tasks", queue="mail") == 1
    assert server.metric("rung_queue_paused", queue="mail") == 0
    server.cli("pause", "mail")
    assert server.metric("rung_queue_paused", queue="mail") == 1


def test_only_a_server_with_a_folder_reports_its_disk(server, start_server):
    assert server.metric("rung_disk_size_bytes") == shutil.disk_usage(server.folder).total
    assert "rung_disk" not in start_server("--in-memory").scrape()


def test_the_health_page_answers(server):
    assert "rung_ready 1" in get(f"http://{server.metrics_address}/healthz")


def test_the_metrics_port_speaks_ipv6(tmp_path):
    interfaces = Path("/proc/net/if_inet6")
    if not interfaces.exists() or " lo" not in interfaces.read_text():
        pytest.skip("loopback has no IPv6 address")
    server = Server(tmp_path, "--in-memory")
    server.metrics_address = f"[::1]:{free_port()}"
    with closing(server.start()):
        assert server.metric("rung_is_leader") == 1
