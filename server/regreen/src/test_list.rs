//! `regreen tests`, which reads the project and runs nothing.

use std::path::Path;

use anstyle::Style;
use regreen_api::{IndexedProject, NamedPlace, test_fields, tests_at};
use regreen_core::{Error, Result};
use regreen_syntax::Grammar;
use serde_json::{Value as Json, json};

use crate::answer::Answer;
use crate::arguments::Common;
use crate::text::{DIM, footer, one_line, paint};

pub fn list(file: Option<&str>, common: &Common) -> Result<Answer> {
    let (path, name) = match file.and_then(|file| file.split_once("::")) {
        Some((path, name)) => (Some(path), Some(name)),
        None => (file, None),
    };
    let missing =
        |file: &str| Error::NotFound(format!("{file} names no file or folder. Give a path, or `path:line`."));
    let place = path
        .map(|path| NamedPlace::parse(path, &common.options())?.ok_or_else(|| missing(path)))
        .transpose()?;
    let one_file = place.as_ref().filter(|place| !place.path.is_dir());
    let family = one_file.and_then(|place| Grammar::of(place.path.to_str()?)).map(Grammar::family);
    let project = IndexedProject::open(place.as_ref(), &common.options(), |other| {
        family.is_none_or(|family| other.family() == family)
    })?;
    let mut tests = match one_file {
        Some(place) => tests_at(&project.graph, &project.source(place)?, place.line),
        None => project.graph.tests(),
    };
    if let Some(folder) = place.as_ref().filter(|place| place.path.is_dir()) {
        tests.retain(|test| Path::new(test.file).starts_with(&folder.path));
    }
    let explorer = project.explorer();
    let mut fields: Vec<Json> = tests.iter().map(|test| test_fields(&explorer, test)).collect();
    fields.retain(|test| {
        let own = test["id"].as_str().and_then(|id| id.split_once("::")).map_or("", |(_, own)| own);
        name.is_none_or(|name| {
            own.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with([':', '/']))
        })
    });
    let line = |test: &Json| {
        let marks: Vec<&str> =
            ["parametrised", "inherited"].into_iter().filter(|mark| test[mark] == true).collect();
        let place =
            format!("{}:{} {}", test["file"].as_str().unwrap_or_default(), test["line"], marks.join(", "));
        format!(
            "{}  {}\n",
            paint(Style::new(), &one_line(test["id"].as_str().unwrap_or_default())),
            paint(DIM, place.trim_end())
        )
    };
    let message = match file {
        _ if !fields.is_empty() => String::new(),
        Some(file) => format!("No test was found at {file}."),
        None => format!("No test was found in {}.", project.roots[0].display()),
    };
    let (notes, skipped) = (project.notes(), project.skipped());
    Ok(Answer {
        text: fields.iter().map(line).collect::<String>() + &footer(&message, &notes),
        json: json!({ "schema": 1, "tests": fields, "message": message, "notes": notes, "skipped": skipped }),
        status: 0,
    })
}
