"""A plain LSP client, which records all that the server sends."""

import contextlib
import json
import os
import subprocess
import threading

from harness import wait_until

CONFIRMING = {
    "workspace": {"applyEdit": True, "workspaceEdit": {"documentChanges": True, "changeAnnotationSupport": {}}},
    "window": {"workDoneProgress": True},
}


class Client:
    def __init__(self, project, capabilities=CONFIRMING, name="test", has_root=True, shows=()):
        self.project = project
        self.process = project.start("lsp", "--stdio", stdin=subprocess.PIPE, stderr=None)
        self.received = []
        self.unanswered = set()
        """Methods whose requests the client leaves open."""
        self._lock = threading.Lock()
        self._ids = 0
        threading.Thread(target=self._read, daemon=True).start()
        root = project.root.as_uri() if has_root else None
        hello = {"capabilities": capabilities, "rootUri": root, "clientInfo": {"name": name}}
        hello["initializationOptions"] = {"shows": shows}
        self.capabilities = self.request("initialize", hello)["result"]["capabilities"]
        self.notify("initialized", {})

    def send(self, message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        with self._lock:
            self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            self.process.stdin.flush()

    def notify(self, method, params=None):
        self.send({"method": method, **({} if params is None else {"params": params})})

    def request(self, method, params=None):
        self._ids += 1
        self.send({"id": self._ids, "method": method, **({} if params is None else {"params": params})})
        answers = lambda: [m for m in self.received if m.get("id") == self._ids and "method" not in m]  # noqa: E731
        return wait_until(answers, method)[0]

    def sent(self, method):
        return [message["params"] for message in self.received if message.get("method") == method]

    def wait_for(self, method, where=lambda _: True):
        return wait_until(lambda: list(filter(where, self.sent(method))), f"{method} in {self.received}")[-1]

    def wait_for_message(self, words):
        return self.wait_for("window/showMessage", lambda params: words in params["message"])

    def uri(self, name):
        return (self.project.root / name).as_uri()

    def open(self, name, text=None, uri=None):
        text = self.project.read(name) if text is None else text
        document = {"uri": uri or self.uri(name), "languageId": "python", "version": 1, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": document})

    def change(self, name, version, *changes):
        document = {"uri": self.uri(name), "version": version}
        self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": changes})

    def actions(self, name, line):
        at = {"line": line, "character": 0}
        params = {"textDocument": {"uri": self.uri(name)}, "range": {"start": at, "end": at}}
        found = self.request("textDocument/codeAction", {**params, "context": {"diagnostics": []}})["result"]
        return {action["title"]: action for action in found}

    def run(self, action):
        assert "error" not in self.request("workspace/executeCommand", action["command"])

    def close(self):
        self.process.stdin.close()
        return self.process.wait(timeout=30)

    def vanish(self):
        with self._lock, open(os.devnull, "r+b") as nothing:
            for pipe in (self.process.stdin, self.process.stdout):
                os.dup2(nothing.fileno(), pipe.fileno())

    def _read(self):
        # Either end may be killed in the middle of a message.
        with contextlib.suppress(BrokenPipeError, json.JSONDecodeError):
            self._answer_all()

    def _answer_all(self):
        while header := self.process.stdout.readline():
            self.process.stdout.readline()
            message = json.loads(self.process.stdout.read(int(header.split(b":")[1])))
            self.received.append(message)
            if "id" in message and "method" in message and message["method"] not in self.unanswered:
                results = {"workspace/applyEdit": {"applied": True}, "window/showDocument": {"success": True}}
                self.send({"id": message["id"], "result": results.get(message["method"])})
