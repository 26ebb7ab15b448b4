"""`memctl serve`, and what its server refuses."""

import http.client
import json
import os
import pty
import re
import socket
import subprocess
from html import unescape
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.user import eventually, write
from tests.viewer.browser import serve, titles

API = [
    *(("GET", name) for name in ("workspace", "overview", "entries", "entry", "stale", "trash")),
    *(("POST", name) for name in ("entry", "restore", "confirm", "render")),
    *(("PATCH", "entry"), ("DELETE", "entry"), ("GET", "changes")),
]


def ask(address, path, method="GET", body=None, **headers):
    """The reply to a request, with the address's token unless `Authorization` is given."""
    parts = urlsplit(address)
    headers = {"Authorization": f"Bearer {parts.fragment.removeprefix('token=')}", **headers}
    connection = http.client.HTTPConnection(parts.netloc, timeout=60)
    try:
        connection.request(method, path, body and json.dumps(body), headers)
        reply = connection.getresponse()
        reply.content = reply.read()
        return reply
    finally:
        connection.close()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def test_the_port_comes_from_the_option_or_either_variable(user):
    ports = set()
    while len(ports) < 3:
        ports.add(str(free_port()))
    one, two, three = ports
    both = {"JOTBOOK_PORT": one, "MEMD_PORT": two}
    assert user.json("serve", env={"JOTBOOK_PORT": one})["port"] == int(one)
    assert user.json("serve", env=both)["port"] == int(two)
    address = user.memctl("serve", "--port", three, env=both).stdout
    assert address.startswith(f"http://127.0.0.1:{three}/#token=")
    assert user.memctl("serve").stdout == address
    assert "MEMD_PORT must be" in user.memctl("serve", env={"MEMD_PORT": "x"}, status=2).stderr


def test_a_port_in_use_gets_a_clear_message_and_leaves_the_viewer_running(user):
    address = serve(user)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        complaint = user.memctl("serve", "--port", port, status=2).stderr
    assert f"port {port}: another program uses it. Choose another with `--port`" in complaint
    assert ask(address, "/api/workspace").status == 200


def test_the_viewer_runs_only_when_asked_and_its_token_ends_with_it(user):
    assert user.json("serve", "--stop") == {"stopped": False}
    address = serve(user)
    for stop in (lambda: user.memctl("serve", "--stop"), lambda: user.memd("restart")):
        stop()
        with pytest.raises(ConnectionRefusedError):
            ask(address, "/")
        before, address = address, user.json("serve", "--port", urlsplit(address).port)["url"]
        assert [ask(each, "/api/workspace").status for each in (before, address)] == [401, 200]


def test_a_browser_opens_on_a_terminal_alone_and_its_arguments_hold_no_token(user, shop, page):
    opened = user.home / "opened"
    browser = write(user.home / "browser", f'#!/bin/sh\necho "$1" >> {opened}\n')
    browser.chmod(0o700)
    user.env["BROWSER"] = str(browser)
    serve(user)
    master, terminal = pty.openpty()
    for options in (["--no-open"], []):
        command = ["memctl", "serve", *options]
        subprocess.run(command, env=user.env, cwd=user.cwd, stdout=terminal, check=True)
    os.close(master)
    os.close(terminal)

    (argument,) = eventually(lambda: opened.exists() and opened.read_text().split())
    assert Path(argument.removeprefix("file://")).stat().st_mode & 0o077 == 0
    page.goto(argument, wait_until="commit")
    expect(titles(page).first).to_be_visible()
    assert "token" not in page.url
    assert not page.context.cookies()


def test_without_the_token_there_is_nothing(user, shop, page):
    address = serve(user)
    for method, name in API:
        for given in ("", "Bearer wrong", "Bearer é"):
            assert ask(address, f"/api/{name}", method, Authorization=given).status == 401
    assert ask(address, "/v1/status").status == 404

    page.goto(address.partition("#")[0])
    expect(page.get_by_role("heading")).to_have_text("This page needs its key")
    page.goto(address)
    expect(titles(page).first).to_be_visible()


def test_another_host_or_origin_is_refused_even_with_the_token(user):
    address = serve(user)
    port = urlsplit(address).port
    for path in ("/", "/api/workspace"):
        assert ask(address, path, Host=f"localhost:{port}").status == 200
        for host in (f"rebound.example:{port}", "localhost.example", ""):
            assert ask(address, path, Host=host).status == 403
        for origin in ("http://other.example", "null", f"http://127.0.0.1:{port + 1}"):
            assert ask(address, path, Origin=origin).status == 403


def test_only_images_that_lie_inside_a_vault_are_served(user):
    outside = write(user.home / "outside.png", "secret")
    notes = user.notes({"in.png": "image", "secret.txt": "secret"})
    (notes / "link.png").symlink_to(outside)
    (notes / "text.png").symlink_to(notes / "secret.txt")
    address = serve(user)

    def source(target):
        asked = {"vault": "notes", "body": f"![]({target})"}
        html = json.loads(ask(address, "/api/render", "POST", asked).content)["html"]
        return unescape(re.search(r'src="([^"]*)"', html)[1])

    for target in ("../outside.png", "%2e%2e/outside.png", outside, "link.png", "secret.txt"):
        assert source(target).startswith("#")
    signed = source("in.png")
    assert ask(address, signed, Authorization="").content == b"image"
    refused = [
        signed.replace("in.png", "../outside.png"),
        signed.partition("&signature")[0],
        source("text.png"),
        "/static/../server.py",
        "/static/%2e%2e/server.py",
    ]
    (notes / "in.png").unlink()
    (notes / "in.png").symlink_to(outside)
    assert {ask(address, path).status for path in (*refused, signed)} <= {403, 404}
