"""The Agent Client Protocol: the real Gemini CLI against a scripted server, and agents that fail."""

import json
import shlex

import pytest
from harness import TOOLS, added_lines
from models import BUG, NAMES, RIGHT, Stream

MEND = f"printf %s {shlex.quote(NAMES.replace(BUG, RIGHT))} > names.py"


def repair(project, command, *flags, **options):
    return project.repair("--engine", "agent", "--agent", command, *flags, **options)


def says(part):
    return Stream([{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}])


def calls(tool, **arguments):
    def reply(asked):
        offered = [it["name"] for tools in asked.body["tools"] for it in tools["functionDeclarations"]]
        return says({"functionCall": {"name": next(it for it in offered if it.endswith(tool)), "args": arguments}})

    return reply


@pytest.fixture
def gemini(server):
    """It reaches no server but the scripted one."""
    project = server.project
    settings = {
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "model": {"name": "gemini-2.5-flash"},
        "tools": {"useRipgrep": False},
    }
    (project.home / ".gemini").mkdir()
    (project.home / ".gemini/settings.json").write_text(json.dumps(settings))
    project.env["PATH"] += f":{TOOLS}/gemini/bin:{TOOLS}/programs/bin"
    return server


def test_the_real_gemini_cli_uses_the_graph_and_the_gates_and_completes_a_repair(gemini):
    steps = [calls("regreen_uses", name="initials"), calls("run_shell_command", command=MEND), calls("regreen_gate")]
    result = repair(gemini.script(agent=[*steps, says({"text": "Done."})]).project, "gemini --acp --skip-trust")
    assert added_lines(result) == [RIGHT] and result["patch"]["author"] == "gemini"
    for words in ["test_two fails", "names.py:7, in badge", "Every gate passes."]:
        assert words in gemini.asked[-1].text


def test_its_preset_runs_in_a_folder_that_it_has_never_seen_and_may_run_the_tests(gemini):
    step = calls("run_shell_command", command=f"{MEND}; ./.regreen-agent test")
    result = repair(gemini.script(agent=[step, says({"text": "Done."})]).project, "gemini")
    assert added_lines(result) == [RIGHT] and "The failing tests now pass." in gemini.asked[-1].text


def answering(*answers):
    """An agent that gives these answers to the requests, in turn, and then none."""
    script = f"""
import json, sys, time
print("A banner", flush=True)
for answer in {answers!r}:
    print(json.dumps({{"jsonrpc": "2.0", "id": json.loads(input())["id"], **answer}}), flush=True)
time.sleep(600)
"""
    return f"acp:python -c {shlex.quote(script)}"


GREETS, OPENS = {"result": {"protocolVersion": 1}}, {"result": {"sessionId": "one"}}


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (answering(GREETS, {"error": {"code": -32000, "message": "Who are you?"}}), "is not logged in (Who are you?)"),
        (answering(GREETS, OPENS, {"error": {"code": -32603, "message": "No credit"}}), "No credit"),
        (answering(GREETS, OPENS, {"result": {"stopReason": "refusal"}}), "refused the task"),
        (answering(GREETS, OPENS, {"result": {"stopReason": "end_turn"}}), "changed no source"),
        (answering(GREETS, OPENS), "Raise --budget"),
        ("acp:echo hello", "did not answer in the Agent Client Protocol"),
        ("no-such-agent --acp", "was not found"),
    ],
    ids=lambda it: it[-20:],
)
def test_an_agent_that_gives_nothing_is_explained(names, command, words):
    assert words in repair(names, command, "--budget", "4", outcome="not_repaired")["message"]
