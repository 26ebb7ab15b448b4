"""Closing a todo."""


def test_a_closed_todo_leaves_no_clutter_and_can_be_reopened(user, vault):
    others = set(user.listed())
    wrap, ship = (
        user.add(text, "--type", "todo", "--vault", vault)["id"] for text in ("Wrap", "Ship")
    )
    assert user.memctl("done", wrap).stdout == f"Closed {wrap}.\n"
    assert "closed already" in user.memctl("done", wrap).stdout
    assert set(user.listed()) == others | {ship}
    assert "Wrap" not in user.memctl("briefing").stdout
    assert wrap in user.found("wrap")
    assert user.json("status")["problems"] == []
    user.memctl("done", wrap, "--undo")
    assert set(user.listed("--type", "todo")) == {wrap, ship}


def test_only_the_named_todo_is_closed(user):
    user.repository()
    todo = user.add("Renew the key", "--type", "todo")
    assert user.add("Renew the key", "--type", "todo", "--global")["id"] == todo["id"]
    assert user.api("POST", "/v1/done", {"id": todo["id"]})[1]["resolved_by"] == [todo["id"]]
    open_todos = user.json("list", "--type", "todo")["entries"]
    assert [each["vault"] for each in open_todos] == [todo["vault"]]
    note = user.add("The key is in the safe")["id"]
    assert "only a todo" in user.memctl("done", note, status=2).stderr
