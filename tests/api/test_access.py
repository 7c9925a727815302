"""The token, pages of other origins, rebinding, base-path and a TLS proxy."""

import contextlib
import http.client
import os
import shutil
import signal
import socket
import ssl
import subprocess
import urllib.parse

import pytest

from harness import ROOT, Daemon, Reply, wait_until
from wire import ENDLESS, SMALL, Wire, await_log, await_queue, head, metrics

TOKEN = "s3cret-0f-the-test"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
FRIEND, STRANGER = "https://maps.example", "https://other.example"
TILE = "/v1/tiles/0/0/0.png"
SUBMIT = f"/v1/jobs/render?{SMALL}"


@pytest.fixture(scope="module")
def token_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("token") / "token"
    path.write_text(TOKEN + "\r\n")
    return path


@pytest.fixture(scope="module")
def guarded(token_file):
    server = Daemon(token_file.parent, token_file=token_file,
                    cors_origins=f"http://x.test, {FRIEND}")
    yield server
    server.stop()


def test_the_token_guards_every_route_but_the_public_ones(guarded):
    public = set()
    for path, methods in guarded.get("/v1/openapi.json", headers=BEARER).json()["paths"].items():
        for method, operation in methods.items():
            reply = guarded.request(method.upper(), path.replace("{file}", "index.html"))
            assert bool(operation["security"]) == (reply.status == 401)
            if reply.status != 401:
                public.add(path)
    assert public == {"/", "/{file}", "/healthz", "/readyz"}


@pytest.mark.parametrize("value", ["Bearer", "Bearer ", f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN}x",
                                   f"Bearer {TOKEN}{TOKEN}", f"Bearer {TOKEN.upper()}", TOKEN,
                                   f"Basic {TOKEN}"])
def test_near_misses(guarded, value):
    reply = guarded.get("/v1/devices", headers={"Authorization": value})
    assert "Bearer" in reply.problem(401) and "Bearer" in reply.headers["WWW-Authenticate"]


def test_the_token_is_never_logged(guarded):
    guarded.get("/v1/devices", headers={"Authorization": f"bearer {TOKEN}"}).ok()
    guarded.get("/v1/jobs", token=TOKEN).problem(401)
    guarded.get(f"/v1/palettes?{TOKEN}", headers=BEARER).problem(400)
    guarded.get(f"/v1/jobs/{TOKEN}", headers=BEARER).problem(404)
    await_log(guarded, "/v1/palettes 400")
    await_log(guarded, " 404 ")
    assert TOKEN not in guarded.log()


@pytest.mark.parametrize("token", ["q8Zr+kT2/wN5+xYb7Lc0==", "aB+9z=", "Zx3-" * 40,
                                   "wq7%41Zk3Lp9Tt2Vb&n5Hs8Jd1Gf"])
def test_nor_is_what_parsing_leaves_of_it(start_daemon, tmp_path, token):
    (tmp_path / "token").write_text(token)
    server = start_daemon(token_file=tmp_path / "token")
    bearer, quoted = {"Authorization": f"Bearer {token}"}, urllib.parse.quote(token, safe="")
    paths = [start + form for form in (token, quoted)
             for start in ("/v1/render?", "/v1/render?width=", "/v1/jobs/", "/")]
    for path in paths:
        assert server.get(path, headers=bearer).status in (400, 404)
    wait_until(lambda: server.log().count(" GET ") == len(paths))
    log = urllib.parse.unquote(server.log()).replace(" ", "+")
    assert urllib.parse.unquote(token)[:12].rstrip("=") not in log


def test_sighup_reads_the_token_again(start_daemon, tmp_path):
    path = tmp_path / "token"
    path.write_text("the-first")
    server = start_daemon(token_file=path)
    for content, line in (TOKEN, "read token-file again"), ("two\nlines", "stays as it was"):
        path.write_text(content)
        server.process.send_signal(signal.SIGHUP)
        await_log(server, line)
        server.get("/v1/devices", headers=BEARER).ok()
        server.get("/v1/devices", headers={"Authorization": "Bearer the-first"}).problem(401)


def test_sighup_with_no_token_does_no_harm(daemon):
    daemon.process.send_signal(signal.SIGHUP)
    await_log(daemon, "no token-file")
    daemon.get("/readyz").ok()


def test_an_upload_with_no_token_is_not_read(guarded):
    with Wire(guarded, head("POST", "/v1/render", "Content-Length: 1000000000")) as wire:
        wire.reply().problem(401)


def test_public_tiles(guarded, start_daemon, token_file):
    assert "private" in guarded.get(TILE, headers=BEARER).ok().headers["Cache-Control"]
    server = start_daemon(token_file=token_file, public_tiles="on")
    assert "public" in server.get(TILE).ok().headers["Cache-Control"]
    server.get(f"/v1/render?{SMALL}").problem(401)


ENDLESS_TILE = "/v1/tiles/10/500/511.png?shortcuts=off&iterations=1e12"


def test_public_tiles_cannot_fill_the_token_holders_queue(start_daemon, token_file):
    server = start_daemon(token_file=token_file, public_tiles="on", max_queue=8, devices="cpu")
    with contextlib.ExitStack() as clients:
        for _ in range(9):
            clients.enter_context(Wire(server, head("GET", ENDLESS_TILE)))
        wait_until(lambda: server.log().count("max-public-queue is 5") == 4)
        assert metrics(server, headers=BEARER)["public_queue_requests"] == 5
        server.get(f"/v1/render?{SMALL}", headers=BEARER).ok()
        server.get(TILE, headers=BEARER, iterations=5).ok()


def test_public_tiles_have_their_own_limit_of_time(start_daemon, token_file):
    server = start_daemon(token_file=token_file, public_tiles="on", max_public_seconds=0.1,
                          max_seconds=0.3)
    assert "max-public-seconds (0.1)" in server.get(ENDLESS_TILE).problem(422)
    assert "max-seconds (0.3)" in server.get(ENDLESS_TILE, headers=BEARER).problem(422)


@pytest.mark.parametrize("headers", [{"Sec-Fetch-Site": "cross-site"}, {"Origin": STRANGER}])
def test_another_origin_gets_only_the_viewer_tiles_and_renders(daemon, headers):
    allowed = set()
    for path, methods in daemon.get("/v1/openapi.json").json()["paths"].items():
        if "get" in methods and daemon.get(f"{path}?no=1", headers=headers).status != 403:
            allowed.add("tiles" if "/tiles/" in path else path)
    assert allowed == {"/", "/{file}", "/healthz", "/readyz", "/v1/render", "tiles"}


@pytest.mark.parametrize("headers", [
    {"Origin": STRANGER},
    {"Origin": "null"},
    {"Origin": "http://127.0.0.1:1"},
    {"Origin": "http://localhost", "Sec-Fetch-Site": "same-site"},
    {"Sec-Fetch-Site": "cross-site"},
])
def test_another_origin_cannot_change_jobs(daemon, headers):
    job = daemon.post(SUBMIT).ok().headers["Location"]
    for method, path in [("POST", SUBMIT), ("POST", f"{job}/cancel"), ("DELETE", job)]:
        reply = daemon.request(method, path, headers=headers)
        assert "cors-origins" in reply.problem(403)
    assert "Access-Control-Allow-Origin" not in daemon.get(job, headers=headers).headers
    assert daemon.get(job, wait=50).json()["state"] == "done"


def test_the_viewers_own_origin_can(daemon):
    daemon.post(SUBMIT, headers={"Origin": daemon.url}).ok()
    daemon.post(SUBMIT, headers={"Origin": FRIEND, "Sec-Fetch-Site": "same-origin"}).ok()


@pytest.mark.parametrize("host, status", [
    ("localhost:8484", 200), ("LOCALHOST", 200), ("127.0.0.1", 200), ("[::1]:8484", 200),
    ("rebound.example:8484", 403), ("localhost.example", 403), ("127.0.0.1.example", 403),
])
def test_a_rebound_name_cannot_reach_a_daemon_with_no_token(daemon, guarded, host, status):
    assert daemon.get("/v1/jobs", headers={"Host": host}).status == status
    guarded.get("/v1/jobs", headers={"Host": host} | BEARER).ok()


def test_allowed_hosts(start_daemon):
    server = start_daemon(allowed_hosts="one.example,box")
    server.get("/v1/jobs", headers={"Host": "box:8484"}).ok()
    assert "allowed-hosts" in server.get("/v1/jobs", headers={"Host": "bo"}).problem(403)


def test_cors_is_for_listed_origins_alone(guarded):
    asking = {"Access-Control-Request-Method": "POST", "Origin": FRIEND}
    granted = guarded.request("OPTIONS", SUBMIT, headers=asking).ok().headers
    assert granted["Access-Control-Allow-Origin"] == FRIEND
    assert "POST" in granted["Access-Control-Allow-Methods"]
    assert "Authorization" in granted["Access-Control-Allow-Headers"]
    denied = guarded.request("OPTIONS", SUBMIT, headers=asking | {"Origin": STRANGER}).headers
    assert not [name for name in denied if name.startswith("Access-Control")]

    for credentials, status in [(BEARER, 202), ({}, 401)]:
        reply = guarded.post(SUBMIT, headers={"Origin": FRIEND} | credentials)
        assert (reply.status, reply.headers["Access-Control-Allow-Origin"]) == (status, FRIEND)
        assert reply.headers["Vary"] == "Origin"
        assert "Location" in reply.headers["Access-Control-Expose-Headers"]


def test_a_listed_origin_can_read_each_header_of_ours(guarded):
    reply = guarded.get("/v1/render?width=16&height=9", headers={"Origin": FRIEND} | BEARER).ok()
    assert reply.headers["Mandeld-Probe"]
    assert "Mandeld-Probe" in reply.headers["Access-Control-Expose-Headers"]


def test_base_path_may_be_passed_on_or_stripped(start_daemon):
    server = start_daemon(base_path="fractals/")
    assert f"{server.url}/fractals/" in server.log()
    assert server.get("/fractals").headers["Location"] == "/fractals/"
    assert server.get("/fractals/").ok().body == server.get("/").body
    assert server.get("/fractals/v1/openapi.json").json()["servers"] == [{"url": "/fractals"}]
    server.get("/fractalsv1/devices").problem(404)
    job = server.post(SUBMIT).ok().headers["Location"]
    assert job.startswith("/fractals/v1/jobs/") and server.get(job).ok()


@pytest.fixture
def behind_tls(start_daemon, token_file, tmp_path):
    """A daemon, and a function that connects to it through config/tls-proxy.cfg."""
    haproxy = shutil.which("haproxy", path=os.environ["PATH"] + ":/usr/sbin")
    if not haproxy:
        pytest.skip("HAProxy is not installed")
    server = start_daemon(base_path="/fractals", token_file=token_file)
    pem = tmp_path / "site.pem"
    pem.write_bytes(subprocess.check_output(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - "
        "-subj /CN=test -addext subjectAltName=IP:127.0.0.1".split(), stderr=subprocess.DEVNULL))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        proxy = subprocess.Popen(
            [haproxy, "-f", ROOT / "config/tls-proxy.cfg"], pass_fds=[listener.fileno()],
            env={"CERTIFICATE": pem, "HTTPS_ADDRESS": f"fd@{listener.fileno()}",
                 "MANDELD_ADDRESS": f"127.0.0.1:{server.port}"})
    trust = ssl.create_default_context(cafile=pem)
    yield server, lambda: http.client.HTTPSConnection("127.0.0.1", port, timeout=60, context=trust)
    proxy.kill()
    proxy.wait()


def test_the_tls_proxy_example(behind_tls):
    server, connect = behind_tls
    connection = connect()

    def request(method, path):
        origin = {"Origin": f"https://127.0.0.1:{connection.port}"}
        connection.request(method, path, headers=BEARER | origin)
        return Reply(connection.getresponse()).ok()

    assert b"<html" in request("GET", "/fractals/").body
    job = request("POST", f"/fractals{SUBMIT}&re=-0.75{'0' * 90000}").headers["Location"]
    assert request("GET", f"{job}/result?wait=50").pixels().shape == (9, 16, 3)

    connection.request("GET", f"/fractals/v1/render?{ENDLESS}", headers=BEARER)
    await_queue(server, 1, headers=BEARER)
    connection.close()
    await_queue(server, 0, headers=BEARER)
