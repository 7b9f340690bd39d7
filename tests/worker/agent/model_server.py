"""A scripted model on loopback that speaks Anthropic's and OpenAI's protocols.

    def script(prompt, results):    # results: what the model has been told since the prompt
        return Call("finish", summary="Done") if results else Call("write", path="a", content="")

    with ModelServer(script) as server:
        settings = AgentSettings(**server.settings("anthropic"))

A script returns a Call or a list of them, a str (plain words), an int (that HTTP status),
a Refusal, bytes (a raw body) or HANG. Each reply costs TOKENS.
"""

import json
import re
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

KEY = "sk-scripted-0123456789"
HANG = object()
TOKENS_IN, TOKENS_OUT = 100, 20
TOKENS = TOKENS_IN + TOKENS_OUT


class Call:
    def __init__(self, tool, /, **arguments):
        self.tool, self.arguments = tool, arguments


@dataclass(frozen=True)
class Refusal:
    status: int
    body: object


@dataclass(frozen=True)
class Request:
    prompt: str  # the system prompt and the first message
    results: list[str]
    headers: dict[str, str]
    body: dict


def steps(*actions):
    """A script that plays these actions in order, then repeats the last."""
    remaining = list(actions)
    return lambda prompt, results: remaining.pop(0) if len(remaining) > 1 else remaining[0]


def task_of(prompt):
    """Such as ("implement", "N1"), ("nodes", "goal") or ("goal", "")."""
    return re.search(r"^Task: (\w+) ?(\S*)$", prompt, re.MULTILINE).groups()


class ModelServer(ThreadingHTTPServer):
    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.requests = []
        self.hanging = threading.Event()  # set once a request has been left to hang
        self.closing = threading.Event()
        self.faults = []
        self.routes = {}  # beside the protocols: by path, a function from JSON to JSON or a Refusal
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def settings(self, provider="openai"):
        return {"model": f"{provider}:scripted", "model_url": self.url, "model_key": KEY}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()
        if self.faults:  # or a broken script would pass for an outage
            raise self.faults[0]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._route(None)

    def _route(self, body):
        if self.path not in self.server.routes:
            return self._send(404, b"404 page not found")
        answer = self.server.routes[self.path](body)
        status, answer = (
            (answer.status, answer.body) if isinstance(answer, Refusal) else (200, answer)
        )
        return self._send(status, json.dumps(answer).encode())

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = _PROTOCOLS.get(self.path.partition("?")[0])
        if not reply:
            return self._route(body)
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(*_conversation(body), headers, body)
        self.server.requests.append(request)
        try:
            action = self.server.script(request.prompt, request.results)
        except Exception as fault:
            self.server.faults.append(fault)
            action = 400
        if action is HANG:
            self.server.hanging.set()
            return self.server.closing.wait()
        if isinstance(action, int):
            # Real providers quote the key in some errors.
            error = {"type": "api_error", "message": f"Scripted failure for {KEY}"}
            return self._send(action, json.dumps({"type": "error", "error": error}).encode())
        if isinstance(action, Refusal):
            return self._send(action.status, json.dumps(action.body).encode())
        if isinstance(action, bytes):
            return self._send(200, action)
        calls = [] if isinstance(action, str) else action if isinstance(action, list) else [action]
        text = action if isinstance(action, str) else None
        return self._send(200, json.dumps(reply(body["model"], text, calls)).encode())

    def _send(self, status, content):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Retry-After-Ms", "1")  # keeps the SDKs' retries quick
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


def _conversation(body):
    prompt = _texts(body.get("system") or body.get("instructions") or "")
    results, answered = [], False
    for message in body.get("input") or body["messages"]:
        if message.get("role") == "assistant" or message.get("type") == "function_call":
            answered = True
        else:
            content = message.get("content", message.get("output"))
            (results if answered else prompt).extend(_texts(content))
    return "\n".join(prompt), results


def _texts(content):
    if isinstance(content, str):
        return [content]
    return [block.get("text") or "".join(_texts(block.get("content", ""))) for block in content]


def _anthropic(model, text, calls):
    uses = [
        {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": c.tool, "input": c.arguments}
        for c in calls
    ]
    return {
        "id": f"msg_{uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": uses or [{"type": "text", "text": text}],
        "stop_reason": "tool_use" if calls else "end_turn",
        "usage": {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT},
    }


def _openai_chat(model, text, calls):
    uses = [
        {
            "id": f"call_{uuid4().hex}",
            "type": "function",
            "function": {"name": call.tool, "arguments": json.dumps(call.arguments)},
        }
        for call in calls
    ]
    message = {"role": "assistant", "content": text, "tool_calls": uses or None}
    return {
        "id": f"chatcmpl-{uuid4().hex}",
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": [
            {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
        ],
        "usage": {
            "prompt_tokens": TOKENS_IN,
            "completion_tokens": TOKENS_OUT,
            "total_tokens": TOKENS,
        },
    }


def _openai_responses(model, text, calls):
    uses = [
        {
            "type": "function_call",
            "id": f"fc_{uuid4().hex}",
            "call_id": f"call_{uuid4().hex}",
            "name": call.tool,
            "arguments": json.dumps(call.arguments),
        }
        for call in calls
    ]
    words = [{"type": "output_text", "text": text, "annotations": []}]
    return {
        "id": f"resp_{uuid4().hex}",
        "object": "response",
        "created_at": 1,
        "model": model,
        "status": "completed",
        "output": uses or [{"type": "message", "id": "m", "role": "assistant", "content": words}],
        "usage": {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT, "total_tokens": TOKENS},
    }


_PROTOCOLS = {
    "/v1/messages": _anthropic,
    "/v1/chat/completions": _openai_chat,
    "/v1/responses": _openai_responses,
}
