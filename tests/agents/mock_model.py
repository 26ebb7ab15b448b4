"""A scripted model on loopback that speaks Anthropic's, OpenAI's and Google's protocols."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

LAST_WORDS = "That is all done now."


class Call(NamedTuple):
    """A tool that the model calls."""

    name: str
    input: dict | str


class MockModel(ThreadingHTTPServer):
    """Makes the calls of `script`, one a request, then says `LAST_WORDS`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = []
        self.requests = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,)).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def heard(self, request=-1):
        """Every string of one request, as one text."""
        return "\n".join(_strings(self.requests[request]))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        events = _PROTOCOLS.get(re.split("[/:]", self.path.partition("?")[0])[-1])
        if not events:
            self.send_error(404)
            return
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        model, call = self.server, None
        if _offers_tools(request):  # the others are the agent's own errands, such as a title
            model.requests.append(request)
            call = model.script.pop(0) if model.script else None
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for kind, fields in events(call, f"n{len(model.requests)}"):
            if kind:
                self.wfile.write(f"event: {kind}\n".encode())
            self.wfile.write(f"data: {json.dumps({'type': kind, **fields})}\n\n".encode())

    def log_message(self, *_):
        pass


def _offers_tools(request):
    """Codex lists the tools of a current model in the input."""
    return any(
        isinstance(part, dict) and part.get("tools")
        for part in [request, *request.get("input", ())]
    )


def _anthropic(call, serial):
    usage = {"input_tokens": 1, "output_tokens": 1}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{serial}", "name": call.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.input)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": LAST_WORDS}
    message = {"id": f"msg_{serial}", "type": "message", "role": "assistant", "model": "mock"}
    yield "message_start", {"message": {**message, "content": [], "usage": usage}}
    yield "content_block_start", {"index": 0, "content_block": block}
    yield "content_block_delta", {"index": 0, "delta": delta}
    yield "content_block_stop", {"index": 0}
    reason = "tool_use" if call else "end_turn"
    yield "message_delta", {"delta": {"stop_reason": reason}, "usage": usage}
    yield "message_stop", {}


def _openai(call, serial):
    if not call:
        content = [{"type": "output_text", "text": LAST_WORDS, "annotations": []}]
        item = {"type": "message", "role": "assistant", "content": content}
    elif isinstance(call.input, str):
        item = {"type": "custom_tool_call", "input": call.input}
    else:
        arguments = json.dumps(call.input)
        item = {"type": "function_call", "arguments": arguments}
    if call:
        item |= {"name": call.name, "call_id": f"call_{serial}"}
    yield "response.created", {"response": {"id": serial}}
    yield "response.output_item.done", {"item": item}
    yield "response.completed", {"response": {"id": serial, "output": [item]}}


def _google(call, _serial):
    part = (
        {"functionCall": {"name": call.name, "args": call.input}} if call else {"text": LAST_WORDS}
    )
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    yield None, {"candidates": [candidate]}


_PROTOCOLS = {"messages": _anthropic, "responses": _openai, "streamGenerateContent": _google}


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _strings(child)
