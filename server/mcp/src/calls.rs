//! What each tool does. The types of its values have been checked.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use regreen_api::{
    Archive, Choice, Comparison, Engines, GraphQuery, GraphQuestion, KnownSuite, ProjectOptions, Request,
    Shard, json, query_graph,
};
use regreen_core::{Cancel, Error, Result, Settings, locked};
use regreen_sketch::SKETCH;
use rmcp::model::JsonObject;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::brief::picked;
use crate::progress::Latest;

const LONGEST_NAME: usize = 50;
const MOST_REPLIES: usize = 20;
const USUAL_ROWS: usize = 40;

/// What the server keeps between calls.
#[derive(Clone, Default)]
pub(crate) struct Kept {
    /// In full, the newest last.
    replies: Arc<Mutex<VecDeque<Json>>>,
    /// What a slow suite did in the last repair, by its project's root.
    suites: Arc<Mutex<HashMap<PathBuf, Arc<KnownSuite>>>>,
}

impl Kept {
    pub fn keep(&self, reply: Json) {
        let mut kept = locked(&self.replies);
        kept.push_back(reply);
        if kept.len() > MOST_REPLIES {
            kept.pop_front();
        }
    }
}

pub(crate) struct Call {
    pub values: JsonObject,
    pub kept: Kept,
    options: ProjectOptions,
    cancel: Cancel,
    progress: Latest,
}

impl Call {
    pub fn new(
        values: JsonObject,
        options: ProjectOptions,
        cancel: Cancel,
        progress: Latest,
        kept: Kept,
    ) -> Self {
        let root = values.get("root").and_then(Json::as_str).map(PathBuf::from).or(options.root);
        Self { values, kept, options: ProjectOptions { root, ..options }, cancel, progress }
    }

    fn text(&self, name: &str) -> Option<&str> {
        self.values.get(name)?.as_str()
    }

    fn number(&self, name: &str) -> Option<f64> {
        self.values.get(name)?.as_f64()
    }

    fn texts(&self, name: &str) -> Vec<&str> {
        let listed =
            self.values.get(name).and_then(Json::as_array).into_iter().flatten().filter_map(Json::as_str);
        listed.chain(self.text(name)).collect()
    }

    fn tests(&self) -> Vec<String> {
        self.texts("tests").into_iter().map(String::from).collect()
    }

    fn request(&self) -> Result<Request> {
        let request = self.options.one_project(&self.tests())?.request(&self.tests(), self.cancel.clone())?;
        Ok(Request { reference: self.text("reference").map(String::from), ..request })
    }

    /// With the models and the agent of the user's own settings.
    fn request_with_models(&self) -> Result<Request> {
        let request = self.request()?;
        Ok(Request { engines: Engines::choose(&Choice::default())?, ..request })
    }

    /// Puts the value `text` in a file of `scratch`, since specs and cases take their names from their files.
    fn feature_in(&self, scratch: &Path) -> Result<PathBuf> {
        let name = self.text("name").filter(|it| !it.is_empty()).unwrap_or("proposed");
        let stem: String =
            name.chars().map(|c| if c.is_alphanumeric() { c } else { '-' }).take(LONGEST_NAME).collect();
        let file = scratch.join(format!("{stem}.feature"));
        std::fs::write(&file, self.text("text").unwrap_or_default()).map_err(Error::io("write", &file))?;
        Ok(file)
    }
}

pub(crate) fn locate(call: &Call) -> Result<Json> {
    Ok(json::locate(&regreen_api::locate(&call.request()?, &call.progress)?))
}

pub(crate) fn repair(call: &Call) -> Result<Json> {
    let budget = call.number("budget").map(Settings::duration).transpose();
    let budget = budget.map_err(|why| Error::Usage(format!("`budget` is invalid: {why}.")))?;
    let mut request = call.request_with_models()?;
    request.workspace.settings.budget = budget.or(request.workspace.settings.budget);
    let known = locked(&call.kept.suites).get(&request.workspace.root).cloned();
    request.known_suite = known.filter(|_| !request.selectors.is_empty());
    let report = regreen_api::repair_each_cause(&request, Shard::WHOLE, &call.progress)?;
    if let Some(suite) = call.progress.take_the_suite() {
        locked(&call.kept.suites).insert(request.workspace.root.clone(), suite.into());
    }
    let (root, mut answer) = (&request.workspace.root, json::repair(&report, &request.workspace.root));
    if *root != regreen_api::current_folder()? {
        answer["root"] = root.to_string_lossy().into();
    }
    Ok(answer)
}

pub(crate) fn gate(call: &Call) -> Result<Json> {
    let mut request = match call.text("patch") {
        Some(_) => call.request()?,
        None => call.options.request_here(&call.tests(), call.cancel.clone())?,
    };
    // A model has only the sketch to judge by.
    if request.workspace.root.join(SKETCH).exists() {
        request.engines = Engines::choose(&Choice::default())?;
    }
    let report = match (call.text("patch"), call.text("base")) {
        (Some(patch), None) => regreen_api::gate(&request, patch.as_bytes(), &call.progress)?,
        (None, base) => {
            let comparison = Comparison { base: base.map(String::from), ..Comparison::default() };
            regreen_api::gate_tree(&request, &comparison, &call.progress)?
        }
        _ => return Err(Error::Usage("`gate` takes either `patch` or `base`. Leave one out.".into())),
    };
    Ok(json::gate(&report))
}

pub(crate) fn details(call: &Call) -> Result<Json> {
    let (run, fields, replies) = (call.number("run"), call.texts("fields"), locked(&call.kept.replies));
    let whole = replies.iter().rfind(|it| run.is_none() || it["run"].as_f64() == run).ok_or_else(|| {
        Error::NotFound(format!("There is no such reply among this server's last {MOST_REPLIES}. Call `repair`, `gate`, `locate` or `infer_spec` first."))
    })?;
    if let Some(unknown) = fields.iter().find(|it| whole.get(**it).is_none()) {
        let known = Vec::from_iter(whole.as_object().into_iter().flat_map(|it| it.keys().cloned()));
        return Err(Error::Usage(format!("That reply has no `{unknown}`. It has {}.", known.join(", "))));
    }
    Ok(if fields.is_empty() { whole.clone() } else { picked(whole, &fields) })
}

pub(crate) fn infer_spec(call: &Call) -> Result<Json> {
    let request = call.request_with_models()?;
    Ok(json::inferred(&regreen_api::infer_spec(&request, &call.progress)?, &request.workspace.root))
}

pub(crate) fn check_spec(call: &Call) -> Result<Json> {
    let scratch = scratch_folder()?;
    let file = match (call.text("file"), call.text("text")) {
        (Some(file), None) => call.options.root.clone().unwrap_or_default().join(file),
        (None, Some(_)) => call.feature_in(scratch.path())?,
        _ => return Err(Error::Usage("`check_spec` takes either `file` or `text`. Give one.".into())),
    };
    let (request, file) = call.options.open_spec(&file, call.cancel.clone())?;
    let request = Request { reference: call.text("reference").map(String::from), ..request };
    Ok(json::spec_verdict(&regreen_api::check_spec(&request, &file)?, "checked", &request.workspace.root))
}

pub(crate) fn graph(call: &Call) -> Result<Json> {
    let question =
        GraphQuestion::deserialize(&call.values["query"]).map_err(|error| Error::Usage(error.to_string()))?;
    let name = match (question, call.text("name")) {
        (GraphQuestion::Central, _) => "",
        (_, Some(name)) => name,
        (_, None) => {
            return Err(Error::Usage("An argument that this query needs was not provided: `name`.".into()));
        }
    };
    let limit = call.number("limit");
    if limit.is_some_and(|it| it < 0.0 || it.fract() != 0.0) {
        return Err(Error::Usage("`limit` is invalid. Give a whole number.".into()));
    }
    let usual = Some(USUAL_ROWS).filter(|_| !matches!(question, GraphQuestion::Central));
    let limit = limit.map(|it| it as usize).or(usual);
    let query = GraphQuery { question, name: name.into(), depth: None, limit, leaves_out_guesses: false };
    Ok(query_graph(&query, &call.options)?.json())
}

pub(crate) fn propose_case(call: &Call) -> Result<Json> {
    let (scratch, request) = (scratch_folder()?, call.request_with_models()?);
    let review = Archive(&request)
        .add(&call.feature_in(scratch.path())?, call.text("wrong_patch").map(str::as_bytes))?;
    Ok(json::review(&review, &review.case))
}

fn scratch_folder() -> Result<tempfile::TempDir> {
    tempfile::TempDir::with_prefix("regreen-").map_err(Error::io("create", &std::env::temp_dir()))
}
