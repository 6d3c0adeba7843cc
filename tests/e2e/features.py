"""Features for the tests to write, and Cucumber's own reading of those that regreen writes."""

import json

from gherkin.parser import Parser
from gherkin.pickles.compiler import Compiler


def feature(*rows, tag="@reproduces", module="cart"):
    """A scenario for each call and what it returns."""
    scenarios = (
        f"  {tag}\n  Scenario: Row {number}\n    When I call `{call}`\n    Then it returns `{expected}`\n"
        for number, (call, expected) in enumerate(rows, 1)
    )
    return f"Feature: Totals\n  Background:\n    Given `from {module} import total`\n" + "".join(scenarios)


def cucumber(text):
    """Each scenario or row as its tag, then the text of each step or of its doc string."""
    pickles = Compiler().compile({**Parser().parse(text), "uri": "spec.feature"})

    def said(step):
        return step.get("argument", {}).get("docString", {}).get("content", step["text"])

    return [(*(tag["name"] for tag in pickle["tags"]), *map(said, pickle["steps"])) for pickle in pickles]


def spec_command(project, *arguments, status=0):
    """Also checks that Cucumber finds as many scenarios as regreen."""
    done = project.text("spec", *arguments, "--json")
    answer = json.loads(done.stdout)
    assert (answer["schema"], done.returncode) == (1, status), json.dumps(answer, indent=1)
    if answer.get("spec"):
        assert len(cucumber(answer["spec"]["text"].lstrip("\ufeff"))) == len(answer["spec"]["scenarios"])
    return answer
