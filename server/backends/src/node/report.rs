//! Reading a report in the form of Jest's JSON.

use regreen_backend::{Tally, WorkDir};
use regreen_core::Status;
use serde::Deserialize;
use serde_json::Value as Json;

use super::invocation::Invocation;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    test_results: Vec<File>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct File {
    name: String,
    status: String,
    message: String,
    is_broken: bool,
    assertion_results: Vec<Test>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Test {
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
    duration: Option<f64>,
    failure_messages: Option<Vec<String>>,
    /// Only from Jest.
    failure_details: Json,
    invocations: Option<u32>,
}

pub(super) fn read(dir: &WorkDir, runner: &mut Invocation, tally: &mut Tally) {
    let Some(Report { mut test_results }) =
        std::fs::read(&runner.report).ok().and_then(|it| serde_json::from_slice(&it).ok())
    else {
        tally.problem = Some("wrote no report".into());
        return;
    };
    test_results.sort_by(|a, b| a.name.cmp(&b.name));
    for file in test_results {
        let path = dir.relative(&runner.folder, &file.name).unwrap_or(file.name);
        if file.is_broken
            || (file.status == "failed" && file.assertion_results.iter().all(|it| it.status != "failed"))
        {
            runner.note_result(&path, Status::Failed);
            tally.refuse(&path, file.message.trim().trim_start_matches("● Test suite failed to run"));
        }
        for test in file.assertion_results {
            let mut words = test.failure_messages.unwrap_or_default().join("\n");
            let compared = &test.failure_details[0]["matcherResult"];
            if let Some((expected, actual)) =
                compared.get("expected").zip(compared.get("actual")).filter(|_| tally.shows_values)
            {
                words += &format!("\nregreen expected: {expected}\nregreen got: {actual}");
            }
            let status = match &*test.status {
                // A pass that needed a second try is no pass.
                "passed" if words.is_empty() && test.invocations.is_none_or(|it| it < 2) => Status::Passed,
                "passed" | "failed" => Status::Failed,
                _ => Status::Skipped,
            };
            runner.note_result(&path, status);
            let titles: Vec<String> =
                test.ancestor_titles.into_iter().filter(|it| !it.is_empty()).chain([test.title]).collect();
            tally.record(
                format!("{path}::{}", titles.join("::")),
                status,
                test.duration.unwrap_or_default().clamp(0.0, 1e9) / 1000.0,
                &words,
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_report_is_a_problem_or_is_read() {
        let report = r#"{"testResults":[{"name":"a.test.js","status":"failed","assertionResults":[{"ancestorTitles":["é"],"title":"b","status":"failed","duration":3,
"failureMessages":["TypeError: cart.totl is not a function\nExpected: \"é\"\nReceived: 4.5\n1 !== 2\n    at f (a.test.js:3:9)"]}]},
{"name":"b.test.js","status":"failed","message":"Cannot find module './x'"}]}"#;
        crate::fixture::with_files(&[("a.test.js", "")], |dir| {
            let mut runner = Invocation::plain(regreen_core::RunnerChoice::Node, None, "");
            runner.report = dir.tree.kept.join("report.json");
            regreen_test_utils::survives(&[report], |text| {
                let mut tally = Tally::of(dir);
                std::fs::write(&runner.report, text).unwrap();
                read(dir, &mut runner.clone(), &mut tally);
                tally.problem.is_none()
            });
        });
    }
}
