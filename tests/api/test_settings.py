"""Flags, variables, the file and check-config."""

import os
import re
import socket

import pytest

from harness import ROOT, run

SHIPPED = ROOT / "config/mandeld.conf"


def check(*flags, **variables):
    bare = {"HOME": "/home/someone", "LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", "")}
    return run("check-config", *flags, env=bare | variables, text=True)


def settings(*flags, **variables):
    done = check(*flags, **variables)
    assert done.returncode == 0, done.stderr
    return dict(line.split(" = ") for line in done.stdout.splitlines())


def mistake(*flags, **variables):
    done = check(*flags, **variables)
    assert (done.returncode, done.stdout) == (2, "")
    return done.stderr


@pytest.fixture
def file(tmp_path):
    return tmp_path / "mandeld.conf"


def test_the_shipped_file_has_every_key_with_its_default_and_a_comment(file):
    shown = re.findall(r"^# .*\n#([a-z-]+) =(.*)$", SHIPPED.read_text(), re.MULTILINE)
    assert sorted(key for key, _ in shown) == sorted(settings())
    file.write_text("".join(f"{key} ={value}\n" for key, value in shown))
    assert settings("--config", file) == settings("--config", SHIPPED) == settings()


def test_the_manual_has_every_key():
    manual = (ROOT / "docs/configuration.md").read_text()
    assert [key for key in settings() if f"| `{key}` |" not in manual] == []


def test_flags_beat_variables_which_beat_the_file(file):
    file.write_text("max-queue = 1\nmax-digits = 1\nmax-pixels = 1\nmax-seconds = 1\n")
    found = settings("--max-queue", 3, "--max-seconds=", MANDELD_CONFIG=str(file),
                     MANDELD_MAX_QUEUE="2", MANDELD_MAX_DIGITS="2")
    keys = ["max-queue", "max-digits", "max-pixels", "max-seconds"]
    assert [found[key] for key in keys] == ["3", "2", "1", "3600"]


@pytest.mark.parametrize("text", [
    "\ufeffmax-queue = 7\r\nnode = a\r\n",
    "\ufeff# saved by Notepad\r\nmax-queue=7\r\nnode=a",
    "[server]\nmax-queue = 7  # few\n    node = a ; short\n",
    "#" + "long " * 100 + "\n\n\tmax-queue\t=\t7 \nnode: a\n",
    "# saved on a classic Mac\rmax-queue = 7\rnode = a\r",
    "max-queue = '7' # few\nnode = \"a\"\n",
    "max-queue\u00a0=\u00a07\u00a0# pasted\nnode = a\u200b\n",
])
def test_files_as_people_save_them(file, text):
    file.write_bytes(text.encode())
    assert settings("--config", file) == settings("--max-queue=7", "--node=a")


@pytest.mark.parametrize("line, cause", [
    ("max-queu = 1", "max-queue"),
    ("max-queue = many", "whole number"),
    ("max-upload = 4 gallons", "512M"),
    ("node = b", "repeated"),
    ("listen = 8484", "127.0.0.1:8484"),
    ("listen = 127.0.0.1:65536", "port"),
    ("devices = gpu", "devices"),
    ("public-tiles = perhaps", "on or off"),
    ("cors-origins = https://maps.example/", "no path"),
    ("allowed-hosts = box:8484", "no scheme or port"),
    ("base-path = /a b", "base-path"),
    ('state-dir = "/srv', "quotes"),
    ("state-dir = \u201c/srv\u201d", "quotes"),
    ("just words", "key = value"),
    ("state-dir = /" + "x" * 300, "a line may have"),
])
def test_a_mistake_names_file_and_line(file, line, cause):
    file.write_text(f"# first\nnode = a\n{line}\nalso wrong\n")
    message = mistake("--config", file)
    assert f"{file}:3: " in message and cause in message


def test_quotes_keep_what_would_start_a_comment(file):
    file.write_text('state-dir = "/srv/run #2" # mine\n')
    assert settings("--config", file)["state-dir"] == "/srv/run #2"


def test_a_file_in_utf_16_is_refused(file):
    file.write_text("# mine\nmax-queue = 7\n", "utf-16-le")
    assert "UTF-16" in mistake("--config", file)


def test_other_mistakes_name_their_source(file):
    assert str(file) in mistake("--config", file)
    assert str(file.parent) in mistake("--config", file.parent)
    assert "MANDELD_MAX_QUEUE" in mistake(MANDELD_MAX_QUEUE="-1")
    assert "max-queue" in mistake("--max-queu=1")


def test_a_stray_variable_is_only_a_warning():
    done = check(MANDELD_PORT="tcp://127.0.0.1:80")
    assert done.returncode == 0 and "ignoring MANDELD_PORT" in done.stderr


def test_where_state_goes():
    assert settings()["state-dir"] == "/home/someone/.local/state/mandeld"
    assert settings(XDG_STATE_HOME="/xdg")["state-dir"] == "/xdg/mandeld"
    assert settings(XDG_STATE_HOME="/xdg", STATE_DIRECTORY="/one:/two")["state-dir"] == "/one"


def test_where_orbits_go():
    assert settings()["cache-dir"] == "/home/someone/.cache/mandeld"
    assert settings(XDG_CACHE_HOME="/xdg")["cache-dir"] == "/xdg/mandeld"
    assert settings(XDG_CACHE_HOME="/xdg", CACHE_DIRECTORY="/one:/two")["cache-dir"] == "/one"


@pytest.mark.parametrize("address", ["0.0.0.0:8484", "[::]:8484", "192.0.2.1:80"])
def test_a_wide_address_needs_a_token_or_a_waiver(tmp_path, address):
    (tmp_path / "token").write_text("secret\n")
    message = mistake("--listen", address)
    assert "token-file" in message and "allow-no-token" in message
    assert settings("--listen", address, "--allow-no-token")["allow-no-token"] == "on"
    done = check("--listen", address, CREDENTIALS_DIRECTORY=str(tmp_path))
    assert f"token-file = {tmp_path}/token" in done.stdout and "secret" not in done.stdout


@pytest.mark.parametrize("content", ["", " \n", "two\nlines", "x" * 1025])
def test_an_unusable_token_is_refused(file, content):
    file.write_text(content)
    assert "token-file" in mistake("--token-file", file)


def test_a_port_in_use_is_a_failure_and_not_a_mistake(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        done = run("serve", "--listen", address, "--state-dir", tmp_path, text=True)
    assert done.returncode == 1 and f"cannot listen on {address}" in done.stderr
