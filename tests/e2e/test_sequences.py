"""Seeded random sequences of what a user does, against the real server."""

import json
import random
import re

import pytest
from harness import wait_until
from lsp_client import Client
from test_vote import SIZES, TESTS

SOURCE, TEST, IN_THE_TEST = "sizes.py", "test_sizes.py", 4
STEPS = 45
TEXTS = {
    SOURCE: [SIZES, SIZES + "\n\n# typed\n", SIZES.replace("high - low", "high - low - low")],
    TEST: [TESTS, TESTS + "    assert span(3, 4) == 12\n", TESTS + "    assert span(3, 4) == 7\n"],
}
ROW = "\n  Scenario: Mine\n    When I call `span(5, 1)`\n    Then it returns `5`\n"


class User:
    """An editor with a plug-in, and its buffers."""

    def __init__(self, project, seed):
        self.project, self.random = project, random.Random(seed)
        self.buffers, self.version, self.checked_edits = {SOURCE: SIZES, TEST: TESTS}, 1, 0
        self.connect()

    def connect(self):
        self.client = Client(self.project, shows=["reports", "patches", "questions"])
        for name in self.buffers:
            self.client.open(name, "")
            self.type_in(name, self.buffers[name])

    def view(self):
        return (self.client.sent("regreen/report") or [{"offers": [], "actions": [], "question": None}])[-1]

    def command(self, name, argument):
        return self.client.request("workspace/executeCommand", {"command": f"regreen.{name}", "arguments": [argument]})

    def type_in(self, name, text):
        self.buffers[name], self.version = text, self.version + 1
        self.client.change(name, self.version, {"text": text})

    def edit_by(self, name, argument):
        """Gives the source's text as the server's edit leaves it, or None if it only says why it makes none."""
        edits, said = len(self.client.sent("workspace/applyEdit")), len(self.client.sent("window/showMessage"))
        self.command(name, argument)

        def has_refused():
            messages = self.client.sent("window/showMessage")[said:]
            return re.search("not applied|no longer on offer|nothing (was undone|to undo)", str(messages))

        wait_until(lambda: self.client.sent("workspace/applyEdit")[edits:] or has_refused(), name)
        if not self.client.sent("workspace/applyEdit")[edits:]:
            return None
        [change] = self.client.sent("workspace/applyEdit")[edits]["edit"]["documentChanges"]
        text = self.buffers[SOURCE]
        starts = [0] + [it.end() for it in re.finditer("\n", text)]
        for edit in reversed(change["edits"]):
            start, end = (starts[it["line"]] + it["character"] for it in (edit["range"]["start"], edit["range"]["end"]))
            text = text[:start] + edit["newText"] + text[end:]
        return text

    def rules(self):
        """The calls and results that the approved specs and cases state."""
        listed = json.loads(self.project.text("case", "list", "--json").stdout)["cases"]
        approved = [it["file"] for it in listed if it["status"] == "approved"]
        texts = [self.project.read(it) for it in approved]
        texts += [it.read_text() for it in self.project.root.glob(".regreen/specs/*.feature")]
        return re.findall(r"When I call `([^`<]+)`\n +Then it returns `([^`<]+)`", "".join(texts))

    def repair(self):
        self.command("repair", {"uri": self.client.uri(TEST), "test": ["test_span"]})

    def edit(self):
        name = self.random.choice([SOURCE, TEST])
        self.type_in(name, self.random.choice(TEXTS[name]))

    def answer(self):
        if question := self.view()["question"]:
            choice = self.random.choice([*range(1, len(question["choices"]) + 1), "skip"])
            self.command("answer", {"question": question["id"], "choice": choice})

    def approve(self):
        """A row of their own, which only the product passes."""
        if draft := (self.view().get("report", {}).get("spec") or {}).get("file"):
            self.client.open(draft, self.view()["report"]["spec"]["text"].split("  @reproduces @generated")[0] + ROW)
            self.command("approveSpec", {"uri": self.client.uri(draft)})

    def reject(self):
        if offers := self.view()["offers"]:
            self.command("dismiss", offers[0]["id"])
            wait_until(lambda: all(it["standing"] != "current" for it in self.view()["offers"]), "the patch to go")

    def apply(self):
        """Also patches that were on offer long ago, as from a menu that has stayed open."""
        ever = [it for told in self.client.sent("regreen/report") for it in told["offers"]]
        offers = self.view()["offers"] if self.view()["offers"] and self.random.random() < 0.6 else ever
        if not offers:
            return
        offer, rules = self.random.choice(offers), self.rules()
        text = self.edit_by("apply", offer["id"])
        if text is None:
            return
        names = {}
        exec(text + self.buffers[TEST].replace("from sizes import span", ""), names)
        names["test_span"]()
        assert [(call, repr(eval(call, names))) for call, _ in rules] == rules
        self.checked_edits += 1
        self.type_in(SOURCE, text)
        wait_until(lambda: self.view()["status"] == "applied", "the patch to count as applied")

    def undo(self):
        applied = [it for it in self.view()["offers"] if it["standing"] == "applied"]
        if applied and (text := self.edit_by("takeBack", applied[0]["id"])) is not None:
            self.type_in(SOURCE, text)
            wait_until(lambda: self.view()["status"] != "applied" and self.is_marked(), "the test to be red again")

    def cancel(self):
        self.command("cancel", None)

    def restart(self):
        self.client.close()
        self.connect()

    def wait(self):
        wait_until(lambda: not any("Cancel" in it for it in self.client.actions(TEST, IN_THE_TEST)), "the jobs to end")

    def is_marked(self):
        marks = [it for it in self.client.sent("textDocument/publishDiagnostics") if it["uri"] == self.client.uri(TEST)]
        return bool(marks and marks[-1]["diagnostics"])

    def sees_the_state(self):
        """The view, the code actions, the mark and the buffers all tell one story."""
        actions, view = [it["command"] for it in self.client.actions(TEST, IN_THE_TEST).values()], self.view()

        def offered(name):
            return [it["arguments"][0] for it in actions if it["command"] == f"regreen.{name}"]

        def standing(name):
            return [it for it in view["offers"] if it["standing"] == name]

        return (
            offered("apply") == [it["id"] for it in standing("current")]
            and offered("takeBack") == [it["id"] for it in standing("applied")]
            and bool(offered("answer")) == bool(view["question"])
            and all(it["files"][0]["before"] == self.buffers[SOURCE] for it in standing("current"))
            and all(it["files"][0]["before"] != self.buffers[SOURCE] for it in standing("applied"))
            and (not standing("current") or self.is_marked())
            and (not standing("applied") or not self.is_marked())
            and (view.get("status") == "applied") == bool(standing("applied"))
        )


DEEDS = {"repair": 5, "edit": 3, "answer": 2, "approve": 1, "reject": 1, "apply": 6, "undo": 4, "cancel": 1}


@pytest.mark.parametrize("seed", [0, 1, 2, 13])
def test_no_stale_patch_is_applied_and_the_view_matches_the_state(project, seed):
    project.write({"pyproject.toml": "", "regreen.toml": "budget = 5", SOURCE: SIZES, TEST: TESTS})
    user, done = User(project, seed), []
    for deed in [
        "repair",
        "wait",
        "apply",
        "undo",
        *user.random.choices([*DEEDS, "restart"], [*DEEDS.values(), 0.5], k=STEPS),
    ]:
        done.append(deed)
        getattr(user, deed)()
        if user.random.random() < 0.7:
            user.wait()
        wait_until(user.sees_the_state, f"the view to match after {done}", seconds=20)
    assert user.checked_edits > 0
    assert user.client.close() == 0
