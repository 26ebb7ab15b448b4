"""The HTTP API, through the daemon's socket."""

import jsonschema
import pytest

from memd.api.handling import make_app
from memd.core import Memory
from memd.host.places import Places

SUMMARY = {"id", "vault", "type", "title", "tags", "path", "created", "updated"}


def test_write_search_and_status(user):
    shop = user.repository()
    user.memd("start")
    draft = {"title": "Port", "body": "It is 8443", "type": "decision", "tags": ["ops"]}
    status, entry = user.api("POST", "/v1/entries", draft | {"cwd": str(shop)})
    assert (status, draft.items() <= entry.items(), entry.keys() >= SUMMARY) == (201, True, True)
    _, results = user.api("GET", "/v1/search", q="8443", cwd=shop, tag="ops", limit=1)
    assert (results["total"], results["state"]) == (1, "ready")
    assert results["hits"][0].keys() >= SUMMARY | {"score", "snippet"}
    assert results == user.json("search", "8443")
    assert user.api("GET", "/v1/search", q="8443")[1]["hits"] == []
    (vault,) = user.api("GET", "/v1/status")[1]["vaults"]
    assert (vault["format"], vault["entries"], vault["state"]) == ("jotbook", 1, "ready")


def test_a_malformed_request_names_the_field(user):
    user.memd("start")
    cases = [
        ("GET", "/v1/search", None, {}, 400, "`q`"),
        ("GET", "/v1/search", None, {"q": " "}, 400, "`q`"),
        ("GET", "/v1/search", None, {"q": "a", "limit": 0}, 400, "limit"),
        ("GET", "/v1/search", None, {"q": "a", "limit": "ten"}, 400, "limit"),
        ("GET", "/v1/search", None, {"q": "a", "scope": "mine"}, 400, "scope"),
        ("GET", "/v1/search", None, {"q": "a", "since": "soon"}, 400, "since"),
        ("GET", "/v1/search", None, {"q": "a", "cwd": "here"}, 400, "cwd"),
        ("GET", "/v1/search", None, {"q": "a", "colour": "red"}, 400, "colour"),
        ("GET", "/v1/search", None, {"q": "a", "vault": "none"}, 404, "vault"),
        ("POST", "/v1/entries", {"title": 1}, {}, 400, "title"),
        ("POST", "/v1/entries", {"title": "a", "tags": "b"}, {}, 400, "tags"),
        ("POST", "/v1/entries", {"title": "a"}, {}, 400, "cwd"),
        ("POST", "/v1/entries", {"global": True}, {}, 400, "title"),
        ("POST", "/v1/entries", {"global": True, "title": "a" * 501}, {}, 413, "title"),
        ("POST", "/v1/entries", {"global": True, "body": "a\0"}, {}, 400, "body"),
        ("POST", "/v1/entries", b"{", {}, 400, "truncated"),
        ("POST", "/v1/entries", b'{"title": "\xff"}', {}, 400, "UTF-8"),
        ("POST", "/v1/entries", b"[" * 100_000, {}, 400, "object"),
        ("PATCH", "/v1/entries/a", {"title": "b"}, {}, 400, "version"),
        ("GET", "/v1/entries/../../etc/passwd", None, {}, 404, "no "),
        ("PUT", "/v1/search", None, {}, 405, "method"),
    ]
    for method, path, body, query, expected, named in cases:
        status, reply = user.api(method, path, body, **query)
        assert (status, named in reply["error"]["message"]) == (expected, True), reply


def test_replies_fit_the_openapi_description(user):
    user.sample("memcrate", "vault")
    user.cwd = user.sample("jotbook", "shop")
    user.memd("start")
    _, description = user.api("GET", "/v1/openapi.json")
    values = {"cwd": user.cwd, "q": "webhook"}
    for path, methods in description["paths"].items():
        if operation := methods.get("get"):
            query = {
                each["name"]: values[each["name"]]
                for each in operation["parameters"]
                if each["name"] in values
            }
            status, reply = user.api("GET", path.format(id="run-tests"), **query)
            schema = operation["responses"][str(status)]["content"]["application/json"]["schema"]
            jsonschema.validate(reply, schema | {"components": description["components"]})


def test_pages_cover_every_entry_once(user):
    user.notes({f"{n}.md": "tea" for n in range(25)})
    for path, key, query in (("/v1/search", "hits", {"q": "tea"}), ("/v1/entries", "entries", {})):
        pages = [user.api("GET", path, limit=10, offset=n, **query)[1] for n in (0, 10, 20, 999)]
        assert [(len(page[key]), page["total"]) for page in pages] == [
            (10, 25),
            (10, 25),
            (5, 25),
            (0, 25),
        ]
        assert len({each["id"] for page in pages for each in page[key]}) == 25


@pytest.fixture
def memory(user, monkeypatch):
    for name in ("HOME", "MEMD_HOME"):
        monkeypatch.setenv(name, user.env[name])
    with Memory(Places.from_environment(), in_daemon=False) as opened:
        yield opened


async def test_an_entrys_whole_life(aiohttp_client, memory):
    client = await aiohttp_client(make_app(memory))
    entry = await (await client.post("/v1/entries", json={"title": "One", "global": True})).json()
    url = f"/v1/entries/{entry['id']}"
    change = {"title": "Two", "version": entry["version"]}
    assert [(await client.patch(url, json=change)).status for _ in range(2)] == [200, 409]
    assert [(await client.delete(url)).status for _ in range(2)] == [200, 404]
    assert (await client.post("/v1/restore", json={"id": entry["id"]})).status == 200
    assert (await (await client.get(url)).json())["title"] == "Two"
