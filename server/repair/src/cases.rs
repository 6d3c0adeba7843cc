//! The archive in `.regreen/cases`: adding a case, deciding on one, and turning an answer into one.

use std::path::{Path, PathBuf};

use regreen_memory::History;
use regreen_spec::{CASES, Case, CaseStatus, Draft, Role, file_name, replace, write_new};
use regreen_trial::{Action, Error, Result, Verb, Words};

use crate::Question;
use crate::specify::{Feature, features};

pub struct Archive<'a> {
    pub root: &'a Path,
}

pub struct KeptCase {
    /// Its file's name, without the ending.
    pub id: String,
    pub file: String,
    pub name: String,
    pub status: CaseStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// A position among the choices.
    Choice(usize),
    NoneOfThese,
}

impl Archive<'_> {
    pub fn list(&self) -> Result<Vec<KeptCase>> {
        features(self.root, CASES)?.iter().map(KeptCase::of).collect()
    }

    /// It is pending, whatever its text says.
    pub fn add(&self, file: &Path) -> Result<KeptCase> {
        let feature = Feature::of(
            file.to_string_lossy().into_owned(),
            &std::fs::read(file).map_err(Error::io("read", file))?,
        )?;
        self.keep(
            &file.file_stem().unwrap_or_default().to_string_lossy(),
            &Case(&feature.text).stamped(CaseStatus::Pending, ""),
        )
    }

    pub fn decide(&self, id: &str, status: CaseStatus) -> Result<KeptCase> {
        let mut all = features(self.root, CASES)?.into_iter();
        let unknown = || {
            Error::NotFound(format!(
                "There is no case `{id}`. `regreen case list` shows those that there are."
            ))
        };
        let feature = all.find(|it| id_of(&it.file) == id || it.file == id).ok_or_else(unknown)?;
        let (case, path) = (KeptCase::of(&feature)?, self.root.join(&feature.file));
        replace(&path, Case(&feature.text).stamped(status, &self.person()).as_bytes())
            .map_err(Error::io("write", &path))?;
        Ok(KeptCase { status, ..case })
    }

    /// The open question of a run.
    pub fn question(&self, state: &Path, run: i64) -> Result<Question> {
        let open = History::open(state, self.root)?
            .run(run)?
            .question
            .and_then(|it| serde_json::from_value(it).ok());
        open.ok_or_else(|| {
            Error::NotFound(format!(
                "Run {run} has no open question. To change an answer, find it with `regreen case list`, reject it, and repair again."
            ))
        })
    }

    /// Keeps a person's answer as an approved case, and closes the run's question.
    pub fn answer(
        &self,
        state: &Path,
        run: Option<i64>,
        question: &Question,
        answer: Answer,
    ) -> Result<KeptCase> {
        let function =
            question.input.rsplit_once('(').map_or("", |(head, _)| head.trim_start_matches("list("));
        let name = file_name(function.split('(').next().unwrap_or_default());
        let case = self.keep(
            &name,
            &Case(&feature_for(question, answer)).stamped(CaseStatus::Approved, &self.person()),
        )?;
        // The case is what counts, and it is kept.
        let _ = run.map(|run| History::open(state, self.root)?.close_question(run));
        Ok(case)
    }

    /// Its name ends in a digest of its text, so that two branches never add different cases under one name.
    fn keep(&self, name: &str, text: &str) -> Result<KeptCase> {
        let stem = format!("{}-{}", file_name(name), &regreen_model::digest([text])[..6]);
        let paths = (1..).map(|n| {
            self.root.join(CASES).join(if n == 1 {
                format!("{stem}.feature")
            } else {
                format!("{stem}-{n}.feature")
            })
        });
        let path: PathBuf = write_new(paths, text)?.expect("some name is free");
        KeptCase::of(&Feature::of(
            path.strip_prefix(self.root).unwrap_or(&path).to_string_lossy().into_owned(),
            text.as_bytes(),
        )?)
    }

    fn person(&self) -> String {
        let config = git2::Repository::discover(self.root)
            .and_then(|it| it.config())
            .or_else(|_| git2::Config::open_default());
        config
            .and_then(|it| it.get_string("user.name"))
            .ok()
            .or_else(|| std::env::var("USER").ok())
            .unwrap_or_else(|| "the user".into())
    }
}

impl KeptCase {
    fn of(Feature { file, text, spec }: &Feature) -> Result<Self> {
        let status = Case(text).status().map_err(|problem| problem.in_file(file))?;
        Ok(Self { id: id_of(file).into(), file: file.clone(), name: spec.name.clone(), status })
    }
}

fn id_of(file: &str) -> &str {
    let name = file.strip_prefix(CASES).unwrap_or(file).trim_start_matches('/');
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

fn feature_for(question: &Question, answer: Answer) -> String {
    let (call, all) = (&question.input, question.choices.iter().map(|choice| &choice.words));
    let mut imports: Vec<&str> = all.clone().flat_map(|words| &words.imports).map(String::as_str).collect();
    imports.sort_unstable();
    imports.dedup();
    let act = |verb, code: String| Action { verb, code };
    let mut actions = Vec::from_iter(
        (!imports.is_empty())
            .then(|| act(Verb::Given, format!("from {} import {}", question.module, imports.join(", ")))),
    );
    let (name, mut tempting) = match answer {
        Answer::Choice(at) => {
            let Words { result, raises, is_inexact, .. } = &question.choices[at].words;
            actions.extend(is_inexact.then(|| act(Verb::Given, "from math import isclose".into())));
            actions.push(act(Verb::When, call.clone()));
            actions.push(match (raises, is_inexact) {
                (true, _) => act(Verb::Raises, result.clone()),
                (_, true) => act(Verb::Holds, format!("isclose(result, {result})")),
                _ => act(Verb::Returns, result.clone()),
            });
            let wrong = all.enumerate().filter(|(other, words)| *other != at && !words.raises && !raises);
            (
                format!("{call} {} {result}", if *raises { "raises" } else { "returns" }),
                wrong.map(|(_, words)| &words.result).collect(),
            )
        }
        Answer::NoneOfThese => {
            // The right behaviour may well be an error.
            actions.push(act(
                Verb::When,
                format!("try:\n    result = {call}\nexcept Exception as error:\n    result = type(error)"),
            ));
            let results: Vec<&str> = all.map(|words| words.result.as_str()).collect();
            actions.push(act(Verb::Holds, format!("result not in [{}]", results.join(", "))));
            (format!("{call} gives none of {}", results.join(", ")), Vec::<&String>::new())
        }
    };
    let description =
        ["Patches that pass the tests differed on this input, and a person said which is right.".to_owned()];
    let draft = Draft {
        name: &name,
        description: &description,
        tests: &question.tests,
        scenarios: vec![(&name, Role::Preserves, &actions)],
    };
    tempting.retain(|result| !result.contains('`'));
    draft.write().0.replacen("\n  @preserves", "", 1)
        + &tempting.iter().map(|result| format!("    But not `{result}`\n")).collect::<String>()
}
