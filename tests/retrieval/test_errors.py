"""Which notes count as a record of a failed command's error."""

from tests.agents.test_tool_hooks import failed

# What a note says, an output that it records, and a similar one that it does not.
CASES = [
    (
        "`connect ECONNREFUSED` in the tests means that Postgres is down.",
        "Error: connect ECONNREFUSED 127.0.0.1:5432\n    at TCPConnectWrap.afterConnect",
        "Error: connect ETIMEDOUT 127.0.0.1:5432",
    ),
    (
        "On `golangci-lint: command not found`, go through mise.",
        "(eval):1: command not found: golangci-lint",
        "(eval):1: command not found: staticcheck",
    ),
    (
        "Symptom:\n\n```\nsqlite3.OperationalError: database is locked\n```\n\nStop the worker.",
        'File "/srv/db.py", line 9, in save\nsqlite3.OperationalError: database is locked',
        "sqlite3.OperationalError: no such table: carts",
    ),
    (
        "The build says that the lockfile is not up to date with package.json after a merge.",
        "ERR_PNPM_OUTDATED Cannot install because lockfile is not up to date with package.json",
        "npm ERR! Could not read package.json",
    ),
    (
        "`undefined: getTestBinary` comes from building the e2e package. Use `go vet`.",
        "e2e/testenv.go:327:22: undefined: getTestBinary",
        "--- FAIL: TestBuild/e2e-package (0.02s)",
    ),
]


def test_a_note_records_the_error_that_it_quotes_and_no_other(user):
    user.repository()
    for number, (text, _, _) in enumerate(CASES):
        user.add(f"Case {number}", "--body", text)

    def given(output):
        context = failed(user, "make", output, session=output)
        return [number for number in range(len(CASES)) if f"Case {number}" in context]

    assert [given(same) for _, same, _ in CASES] == [[number] for number in range(len(CASES))]
    assert [given(other) for _, _, other in CASES] == [[]] * len(CASES)
