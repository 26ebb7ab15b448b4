"""Superseding, resolving, duplicates and near copies."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.user import write


def test_a_superseded_entry_leads_to_its_latest_successor(user, vault):
    old = user.add("Carts live in Redis", "--type", "decision", "--vault", vault)["id"]
    middle = user.add("Baskets moved to MySQL", "--supersedes", old)["id"]
    new = user.add("Baskets are in Postgres", "--supersedes", middle, "--type", "decision")["id"]
    results = user.json("search", "redis")
    assert [(hit["id"], hit["matched"]) for hit in results["hits"]] == [(new, old)]
    assert results["total"] == 1
    assert user.found("baskets") == [new]
    assert user.found("redis NOT postgres") == user.found("redis", "--type", "todo") == []
    assert user.found("redis", "--all-versions") == [old]
    assert [each["id"] for each in user.json("show", middle)["chain"]] == [old, middle, new]
    assert f"superseded by {middle}" in user.memctl("show", old).stdout
    assert "Redis" not in user.memctl("briefing").stdout
    user.memctl("forget", new)
    assert user.found("redis") == [middle]


def test_a_resolved_todo_is_closed(user, vault):
    done, left = (
        user.add(text, "--type", "todo", "--vault", vault)["id"] for text in ("Wrap", "Ship")
    )
    fix = user.add("It is done", "--resolves", done)["id"]
    assert user.listed("--type", "todo") == [left]
    assert set(user.listed("--type", "todo", "--all-versions")) == {done, left}
    assert user.json("search", "wrap")["hits"][0]["resolved_by"] == [fix]
    assert done not in user.memctl("briefing").stdout


def test_cycles_and_missing_targets_are_reported_and_hide_nothing(user):
    edges = {"a": "b", "b": "a", "self": "self", "c": "nowhere"}
    folder = user.notes({f"{k}.md": f"---\nsupersedes: {v}\n---\ntea" for k, v in edges.items()})
    assert len(user.found("tea")) == 4
    problems = {each["path"]: each["cause"] for each in user.json("status")["problems"]}
    assert set(problems) == {f"{folder}/{name}.md" for name in edges}
    assert "nowhere" in problems[f"{folder}/c.md"]
    assert user.memctl("validate", folder, status=1).stdout.count("leads back to itself") == 3
    assert "nowhere" in user.add("x", "--supersedes", "nowhere")["warnings"][0]


def test_a_project_cannot_hide_a_global_entry_from_other_projects(user):
    rule = user.add("Always review", "--global")["id"]
    write(user.repository() / ".claude-memory/entries/x.md", f"---\nsupersedes: {rule}\n---\n")
    assert user.listed() == ["x"]
    assert user.listed(cwd=user.repository("other")) == [rule]


def test_the_same_entry_is_written_once(user, vault):
    first = user.add("Prices are cents", "--vault", vault)
    assert user.add("Prices are cents\n", "--vault", vault)["id"] == first["id"]
    user.memd("restart")
    again = user.add("Prices are cents", "--vault", vault)
    assert (again["id"], again["duplicate"]) == (first["id"], True)
    assert user.found("cents") == [first["id"]]


def test_the_same_entry_from_many_callers_at_once(user):
    user.memd("start")
    entry = {"title": "Once", "global": True}
    with ThreadPoolExecutor(12) as pool:
        replies = list(pool.map(lambda _: user.api("POST", "/v1/entries", entry), range(12)))
    assert sorted(status for status, _ in replies) == [200] * 11 + [201]
    assert len(user.listed()) == 1


def test_going_back_to_a_superseded_entry_writes_it_anew(user):
    old = user.add("Use npm")["id"]
    user.add("Use pnpm", "--supersedes", old)
    assert user.add("Use npm")["id"] == f"{old}-2"


@pytest.mark.parametrize("is_indexed", [False, True])
def test_a_near_copy_names_the_similar_entry(user, is_indexed):
    user.memd("start")

    def add(body):
        return user.api("POST", "/v1/entries", {"body": body, "global": True})[1]

    first = add("Staging deploys run every night at two and need the VPN")
    add("Production deploys need an approval")
    if is_indexed:
        user.memd("restart")
    copy = add("Staging deploys run every night at three and need the VPN")
    assert [each["id"] for each in copy["similar"]] == [first["id"]]
