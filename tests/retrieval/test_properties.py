"""Properties in queries and snippets, embedded data, and the user's days."""

NOTES = {
    "billing.md": '---\nowner: "[[Robin Example]]"\nstatus: Deprecated\nport: 8443\n---\n',
    "mail.md": "---\nstatus: [live, in review]\nowner: Sam\n---\nThe service sends mail.",
    "prose.md": "The status deprecated is given to a service that listens on port:9000.",
    "image.md": f"Before ![](data:image/png;base64,{'AbCd/zebra+' * 200}) after the giraffe.",
    "arabic.md": "قرأت الكتاب أمس",
    "russian.md": "Настройки сервера",
}


def test_properties_filter_and_show(user):
    user.notes(NOTES)
    expected = {
        "status:deprecated": {"billing.md"},
        'service status:"in review"': {"mail.md"},
        "service NOT Status:live": {"prose.md"},
        'owner:"robin example" OR owner:sam': {"billing.md", "mail.md"},
        "status:unheard": set(),
        "port:9000": {"prose.md"},
        "sends:mail": {"mail.md"},
        "zebra": set(),
        "giraffe": {"image.md"},
        "كتاب": {"arabic.md"},
    }
    assert {query: set(user.found(query)) for query in expected} == expected

    def snippet(query):
        return user.json("search", query)["hits"][0]["snippet"]

    assert snippet("8443") == "port: 8443; owner: [[Robin Example]]; status: Deprecated"
    assert snippet("sam") == "owner: Sam\n\nThe service sends mail."
    assert snippet("sends") == "The service sends mail."
    assert user.json("search", "настройка")["corrections"] == {"настройка": "настройки"}


def test_days_in_filters_are_the_users(user):
    user.env["TZ"] = "PST8"
    times = {"evening": "2026-03-03T04:00:00Z", "day": "2026-03-02", "before": "2026-03-02T07:00Z"}
    user.notes({f"{name}.md": f"---\nupdated: {time}\n---\n" for name, time in times.items()})
    one_day = ("--since", "2026-03-02", "--until", "2026-03-02")
    assert user.listed(*one_day) == ["evening.md", "day.md"]
    assert user.memctl("list", *one_day).stdout.count("\t2026-03-02\t") == 2
