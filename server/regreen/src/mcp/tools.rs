//! The tools, and the command that each stands for. None writes a patch, approves a case or answers a question.

use std::path::Path;

use regreen_trial::{Error, Result};
use rmcp::model::{JsonObject, ToolAnnotations};
use serde_json::{Value as Json, json};

pub struct Tool {
    pub name: &'static str,
    about: &'static str,
    command: &'static [&'static str],
    /// In the order of the command's words.
    parameters: &'static [Parameter],
}

struct Parameter {
    name: &'static str,
    about: &'static str,
    kind: Kind,
    /// `None` for a word that stands by itself.
    flag: Option<&'static str>,
    is_required: bool,
}

#[derive(Clone, Copy)]
enum Kind {
    Text,
    Texts,
    Number,
    /// Of the command's subcommands.
    OneOf(&'static [&'static str]),
    /// From the root.
    Path,
    /// Is given to the command in a file with this ending.
    Content(&'static str),
    /// Is no word of the command.
    Aside,
}

const ROOT: Parameter = parameter(
    "root",
    Kind::Aside,
    None,
    "The project's folder. By default, the one that the server was started in.",
);
const TESTS: Parameter = parameter(
    "tests",
    Kind::Texts,
    None,
    "Each is `path:line`, a test file or the runner's id. By default, whatever is red.",
);
const REFERENCE: Parameter = parameter(
    "reference",
    Kind::Text,
    Some("reference"),
    "A git revision that is known to behave correctly.",
);
const FEATURE: &str =
    "A Gherkin feature, with steps such as When I call `total([5] * 10)`, Then it returns `45`.";

pub const TOOLS: &[Tool] = &[
    Tool {
        name: "locate",
        about: "Runs failing tests with coverage, and ranks the lines that could hold the fault.",
        command: &["locate"],
        parameters: &[TESTS, ROOT],
    },
    Tool {
        name: "repair",
        about: "Searches for a patch that turns failing tests green and passes every gate, the whole suite among them. \
            It changes no file: with the outcome `repaired`, `patch.diff` is for `git apply`. With `unconfirmed` there \
            are only `guesses`: show the user each `doubt` and any `question`, and let them choose with `regreen apply RUN --guess N`.",
        command: &["repair"],
        parameters: &[
            parameter(
                "budget",
                Kind::Number,
                Some("budget"),
                "Seconds for finding candidates; 60 by default.",
            ),
            REFERENCE,
            TESTS,
            ROOT,
        ],
    },
    Tool {
        name: "gate",
        about: "Judges a patch that is not applied yet: the tests, the project's specs and rules, secrets, and signs of cheating.",
        command: &["gate"],
        parameters: &[
            parameter(
                "patch",
                Kind::Content("diff"),
                Some("patch"),
                "The text of a unified diff against the project as it is.",
            )
            .required(),
            TESTS,
            ROOT,
        ],
    },
    Tool {
        name: "infer_spec",
        about: "States what a failing test expects as executable Gherkin, and verifies that.",
        command: &["spec", "infer"],
        parameters: &[REFERENCE, TESTS, ROOT],
    },
    Tool {
        name: "check_spec",
        about: "Runs a feature on the code as it is, and on a reference revision. Give `file` or `text`.",
        command: &["spec", "check"],
        parameters: &[
            REFERENCE,
            parameter("file", Kind::Path, None, "A `.feature` file."),
            parameter("text", Kind::Content("feature"), None, FEATURE),
            ROOT,
        ],
    },
    Tool {
        name: "graph",
        about: "Says where a name is defined, what refers to it, what a change to it could affect, or which files are central.",
        command: &["graph"],
        parameters: &[
            parameter(
                "query",
                Kind::OneOf(&["definitions", "references", "blast-radius", "central"]),
                None,
                "What to ask.",
            )
            .required(),
            parameter("limit", Kind::Number, Some("limit"), "The most results."),
            parameter(
                "name",
                Kind::Text,
                None,
                "`total`, `Cart.total`, a file or `path:line`. `central` takes none.",
            ),
            ROOT,
        ],
    },
    Tool {
        name: "propose_case",
        about: "Adds a counterexample to .regreen/cases. It stays pending, and gates nothing, until a person approves it.",
        command: &["case", "add"],
        parameters: &[
            parameter(
                "wrong_patch",
                Kind::Content("diff"),
                Some("wrong"),
                "The text of a unified diff that the case is meant to reject.",
            ),
            parameter("text", Kind::Content("feature"), None, FEATURE).required(),
            parameter("name", Kind::Aside, None, "A few words for the case's id."),
            ROOT,
        ],
    },
];

const fn parameter(
    name: &'static str,
    kind: Kind,
    flag: Option<&'static str>,
    about: &'static str,
) -> Parameter {
    Parameter { name, about, kind, flag, is_required: false }
}

impl Tool {
    pub fn described(&self) -> rmcp::model::Tool {
        let properties: JsonObject = self.parameters.iter().map(|it| (it.name.into(), it.schema())).collect();
        let required: Vec<&str> =
            self.parameters.iter().filter(|it| it.is_required).map(|it| it.name).collect();
        let schema = [
            ("type", json!("object")),
            ("properties", json!(properties)),
            ("required", json!(required)),
            ("additionalProperties", json!(false)),
        ];
        let hints = ToolAnnotations::new().read_only(self.command[0] != "case").destructive(false);
        let schema: JsonObject = schema.into_iter().map(|(key, value)| (key.into(), value)).collect();
        rmcp::model::Tool::new(self.name, self.about, schema).with_annotations(hints)
    }

    /// The command line. No value can become a flag: it follows `=` or `--`.
    pub fn words(&self, values: &JsonObject, root: Option<&Path>, scratch: &Path) -> Result<Vec<String>> {
        let names: Vec<&str> = self.parameters.iter().map(|it| it.name).collect();
        if let Some(unknown) = values.keys().find(|key| !names.contains(&key.as_str())) {
            return Err(Error::Usage(format!(
                "`{}` takes no `{unknown}`. It takes {}.",
                self.name,
                names.join(", ")
            )));
        }
        if names.contains(&"file") && values.contains_key("file") == values.contains_key("text") {
            return Err(Error::Usage(format!("`{}` takes either `file` or `text`. Give one.", self.name)));
        }
        let stem =
            values.get("name").and_then(Json::as_str).filter(|it| !it.is_empty()).unwrap_or("proposed");
        let stem: String = stem.chars().map(|c| if c.is_alphanumeric() { c } else { '-' }).take(50).collect();
        let mut words: Vec<String> = ["regreen"].iter().chain(self.command).map(|it| (*it).into()).collect();
        let mut last = vec!["--".to_owned()];
        for parameter in self.parameters {
            for value in parameter.read(values.get(parameter.name).unwrap_or(&Json::Null))? {
                let word = match parameter.kind {
                    Kind::Aside => continue,
                    Kind::Path => root.unwrap_or(Path::new("")).join(value).display().to_string(),
                    Kind::Content(ending) => {
                        let file = scratch.join(format!("{stem}.{ending}"));
                        std::fs::write(&file, value).map_err(Error::io("write", &file))?;
                        file.display().to_string()
                    }
                    _ => value,
                };
                match (parameter.flag, parameter.kind) {
                    (Some(flag), _) => words.push(format!("--{flag}={word}")),
                    (None, Kind::OneOf(_)) => words.push(word),
                    (None, _) => last.push(word),
                }
            }
        }
        Ok([words, last].concat())
    }
}

impl Parameter {
    const fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    fn schema(&self) -> Json {
        let mut schema = match self.kind {
            Kind::Texts => json!({ "type": "array", "items": { "type": "string" } }),
            Kind::Number => json!({ "type": "number" }),
            Kind::OneOf(words) => json!({ "type": "string", "enum": words }),
            _ => json!({ "type": "string" }),
        };
        schema["description"] = self.about.into();
        schema
    }

    fn read(&self, value: &Json) -> Result<Vec<String>> {
        let read = match (self.kind, value) {
            (_, Json::Null) => (!self.is_required).then(Vec::new),
            (Kind::Texts, Json::Array(all)) => all.iter().map(|it| it.as_str().map(String::from)).collect(),
            (Kind::Number, _) => value.as_f64().map(|number| vec![number.to_string()]),
            (Kind::OneOf(words), Json::String(word)) if !words.contains(&word.as_str()) => None,
            _ => value.as_str().map(|text| vec![text.into()]),
        };
        read.ok_or_else(|| {
            Error::Usage(format!("`{}` is missing or invalid. Give it as {}.", self.name, self.schema()))
        })
    }
}
