//! What each tool does. The types of its values have been checked.

use std::path::{Path, PathBuf};

use regreen_api::{
    Archive, Choice, Engines, GraphQuery, GraphQuestion, ProjectOptions, Request, Shard, json, query_graph,
};
use regreen_core::{Cancel, Error, Result, Settings};
use regreen_sketch::SKETCH;
use rmcp::model::JsonObject;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::progress::LatestStage;

const LONGEST_NAME: usize = 50;

pub(crate) struct Call {
    values: JsonObject,
    options: ProjectOptions,
    cancel: Cancel,
    stage: LatestStage,
}

impl Call {
    pub fn new(values: JsonObject, options: ProjectOptions, cancel: Cancel, stage: LatestStage) -> Self {
        let root = values.get("root").and_then(Json::as_str).map(PathBuf::from).or(options.root);
        Self { values, options: ProjectOptions { root, ..options }, cancel, stage }
    }

    fn text(&self, name: &str) -> Option<&str> {
        self.values.get(name)?.as_str()
    }

    fn number(&self, name: &str) -> Option<f64> {
        self.values.get(name)?.as_f64()
    }

    fn request(&self) -> Result<Request> {
        let listed =
            self.values.get("tests").and_then(Json::as_array).into_iter().flatten().filter_map(Json::as_str);
        let tests: Vec<String> = listed.chain(self.text("tests")).map(String::from).collect();
        let request = self.options.request(&tests, self.cancel.clone())?;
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
    Ok(json::locate(&regreen_api::locate(&call.request()?, &call.stage)?))
}

pub(crate) fn repair(call: &Call) -> Result<Json> {
    let budget = call.number("budget").map(Settings::duration).transpose();
    let budget = budget.map_err(|why| Error::Usage(format!("`budget` is invalid: {why}.")))?;
    let mut request = call.request_with_models()?;
    request.workspace.settings.budget = budget.or(request.workspace.settings.budget);
    let report = regreen_api::repair_each_cause(&request, Shard::WHOLE, &call.stage)?;
    Ok(json::repair(&report, &request.workspace.root))
}

pub(crate) fn gate(call: &Call) -> Result<Json> {
    let mut request = call.request()?;
    // A model has only the sketch to judge by.
    if request.workspace.root.join(SKETCH).exists() {
        request.engines = Engines::choose(&Choice::default())?;
    }
    Ok(json::gate(&regreen_api::gate(
        &request,
        call.text("patch").unwrap_or_default().as_bytes(),
        &call.stage,
    )?))
}

pub(crate) fn infer_spec(call: &Call) -> Result<Json> {
    let request = call.request_with_models()?;
    Ok(json::inferred(&regreen_api::infer_spec(&request, &call.stage)?, &request.workspace.root))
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
    let limit = limit.map(|it| it as usize);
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
