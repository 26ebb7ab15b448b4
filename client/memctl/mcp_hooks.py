"""Answers the hooks that Claude Code sends as calls of an MCP tool, which saves it a process.

The pipe runs each as `memctl hook` would, on a connection of its own. So a hook has its deadline
whatever state the daemon is in, and the daemon can tell when its reply came too late.
"""

import memctl
from memctl import call

_PROBE_S = 0.25


class HookCalls:
    """Once the daemon has missed a deadline, hooks wait for it only if it shows a sign of life."""

    def __init__(self, *, is_daemon_silent: bool) -> None:
        self._is_daemon_silent = is_daemon_silent

    def result_of(self, method: object, params: dict[str, object]) -> dict[str, object] | None:
        """The result of a request that calls a hook. Any other request gives None."""
        import json

        payload = params.get("arguments")
        is_hook = (method, params.get("name")) == ("tools/call", memctl.HOOK_TOOL)
        if not (is_hook and isinstance(payload, dict)):
            return None
        reply = self._run(str(payload.get("hook")), json.dumps(payload).encode())
        return {"content": [{"type": "text", "text": reply}], "resultType": "complete"}

    def _run(self, name: str, payload: bytes) -> str:
        """The hook's reply. A failure gives an empty one, and a line in the client's log."""
        reply: list[bytes] = []
        try:
            with call.Deadline(memctl.HOOK_DEADLINE_S):
                if self._is_daemon_silent:
                    from memctl import start

                    start.require_sign_of_life(_PROBE_S, waited=0)
                call.ask(["hook", name], payload, {memctl.STDOUT: reply})
        except (memctl.UnreachableError, memctl.SandboxError, OSError) as error:
            memctl.write_all(2, f"memd: memory is unavailable: {error}\n".encode(errors="replace"))
            self._is_daemon_silent = True
            return ""
        self._is_daemon_silent = False
        return b"".join(reply).decode()
