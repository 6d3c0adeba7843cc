"""Compares what regreen resolves Python names to with what Jedi does.

Usage: python against_jedi.py REGREEN PROJECT... [--names 500] [--seed 0]. It needs `jedi` installed.
"""

import argparse
import json
import random
import subprocess
import time
from collections import Counter
from pathlib import Path

import jedi
import parso


class Server:
    def __init__(self, program, root):
        self.process = subprocess.Popen([program, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        capabilities = {"general": {"positionEncodings": ["utf-32"]}}
        self.request("initialize", {"capabilities": capabilities, "rootUri": root.as_uri()})
        self.send({"method": "initialized", "params": {}})
        while not self.ask({"query": "definitions", "name": "x"})["complete"]:
            time.sleep(0.1)

    def send(self, message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def request(self, method, params):
        self.send({"id": 1, "method": method, "params": params})
        while True:
            length = int(self.process.stdout.readline().split(b":")[1])
            self.process.stdout.readline()
            message = json.loads(self.process.stdout.read(length))
            if "method" not in message:
                return message["result"]

    def ask(self, argument):
        return self.request("workspace/executeCommand", {"command": "regreen.graph", "arguments": [argument]})


def uses(root):
    """Every name that is read, called or imported, apart from the keywords of arguments."""
    for path in sorted(root.rglob("*.py")):
        for names in parso.parse(path.read_text(errors="replace")).get_used_names().values():
            for name in names:
                is_keyword = name.parent.type == "argument" and name.get_next_sibling() == "="
                is_imported = name.search_ancestor("import_from", "import_name") is not None
                if not is_keyword and (is_imported or not name.is_definition()):
                    yield path, name.line, name.column, name.value


def by_jedi(project, root, path, line, column):
    """The project's definitions that are not local, or None if Jedi cannot tell."""
    found = jedi.Script(path=path, project=project).goto(line, column, follow_imports=True)
    found = [name for name in found if name.type != "namespace"]
    if not found:
        return None

    def is_local(name):
        if name.type != "statement" or name.column is None:
            return name.type == "param"
        is_field = name.get_line_code()[: name.column].endswith(".")
        return name.parent().type not in ("module", "class") and not is_field

    own = [name for name in found if name.module_path and name.module_path.is_relative_to(root) and not is_local(name)]
    return {(str(name.module_path.relative_to(root)), 1 if name.type == "module" else name.line) for name in own}


def by_regreen(server, path, line, column):
    place = {"uri": path.as_uri(), "position": {"line": line - 1, "character": column}}
    found = server.ask({"query": "definitions", **place})["results"]
    return {(row["file"], row["line"]) for row in found if row["certainty"] != "guess" and not row["local"]}


def compare(program, root, wanted, rng):
    """Draws names until `wanted` of them are the project's own by the word of either side."""
    server, counts = Server(program, root), Counter()
    project = jedi.Project(root, added_sys_path=[str(root / "src")] if (root / "src").is_dir() else [])
    names = list(uses(root))
    rng.shuffle(names)
    for path, line, column, text in names:
        theirs, ours = by_jedi(project, root, path, line, column), by_regreen(server, path, line, column)
        if theirs is None:
            verdict = "unjudged" if ours else None
        elif ours:
            verdict = "agreed" if ours & theirs else "wrong" if theirs else "extra"
        else:
            verdict = "missed" if theirs else None
        if verdict not in (None, "agreed"):
            print(f"  {verdict} {path}:{line}:{column + 1} {text}: {sorted(ours)[:2]}, Jedi {sorted(theirs or [])[:2]}")
        counts.update([verdict] if verdict else [])
        if counts.total() - counts["unjudged"] == wanted:
            break
    server.process.stdin.close()
    server.process.wait()
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("regreen")
    parser.add_argument("projects", nargs="+", type=Path)
    parser.add_argument("--names", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng, total = random.Random(arguments.seed), Counter()
    for root in arguments.projects:
        counts = compare(arguments.regreen, root.resolve(), arguments.names // len(arguments.projects), rng)
        print(root.name, dict(counts))
        total += counts
    agreed, wrong = total["agreed"], total["wrong"]
    precision, recall = agreed / (agreed + wrong + total["extra"]), agreed / (agreed + wrong + total["missed"])
    print(f"Jedi {jedi.__version__}: {dict(total)}; precision {precision:.1%}, recall {recall:.1%}")


if __name__ == "__main__":
    main()
