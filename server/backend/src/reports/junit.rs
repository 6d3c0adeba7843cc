//! Reading JUnit XML, in the dialects that runners write.

use regreen_core::{Failure, Frame, Status, TestInfo, TestResult};
use roxmltree::{Document, Node, ParsingOptions};

use super::paths::Paths;

const LONGEST_MESSAGE: usize = 4000;

pub struct Report {
    /// The name of its outermost suite.
    pub suite: Option<String>,
    pub tests: Vec<(TestInfo, TestResult)>,
    /// Node writes a test that has subtests as a suite, and only its closing count shows that such a one failed.
    pub unnamed_failures: usize,
}

/// An id is `CLASS::NAME`, or the name alone where the report has no other class.
pub fn read(text: &str, paths: &Paths) -> Result<Report, String> {
    // Runners copy a test's output into the report as it is, colours included.
    let text = text
        .trim_start_matches(['\u{feff}', '\n', '\r', ' '])
        .replace(|c: char| c.is_control() && !c.is_whitespace(), "");
    let document =
        Document::parse_with_options(&text, ParsingOptions::default()).map_err(|error| error.to_string())?;
    let tests: Vec<_> = document
        .descendants()
        .filter(|node| node.has_tag_name("testcase"))
        .map(|case| test(case, paths))
        .collect();
    let count = |comment: Node| match comment.text()?.trim().split_once(' ')? {
        ("fail" | "cancelled", count) => count.parse::<usize>().ok(),
        _ => None,
    };
    let counted = document
        .root_element()
        .children()
        .filter(Node::is_comment)
        .filter_map(count)
        .fold(0, usize::saturating_add);
    Ok(Report {
        suite: document.root_element().attribute("name").map(String::from),
        unnamed_failures: counted.saturating_sub(tests.iter().filter(|(_, it)| it.status.is_red()).count()),
        tests,
    })
}

fn test(case: Node, paths: &Paths) -> (TestInfo, TestResult) {
    let name = case.attribute("name").unwrap_or_default();
    let suite = case
        .ancestors()
        .find(|node| node.has_tag_name("testsuite"))
        .and_then(|suite| suite.attribute("name"));
    // Node's runner gives every test the class `test`.
    let class = case
        .attribute("classname")
        .filter(|it| !it.is_empty() && *it != "test")
        .or(suite)
        .filter(|it| !it.is_empty() && *it != name);
    let id = class.map_or(name.into(), |class| format!("{class}::{name}"));
    let child = |tags: &[&str]| case.children().find(|node| tags.iter().any(|tag| node.has_tag_name(*tag)));
    let said = case.attribute("status").unwrap_or_default().to_lowercase();
    // A pass that needed a second try is no pass.
    let problem = child(&["failure", "error", "flakyFailure", "flakyError"]);
    let status = match child(&["skipped"]) {
        _ if problem.is_some() || said.starts_with("fail") => Status::Failed,
        None if !["notrun", "disabled", "skipped"].contains(&&*said) => Status::Passed,
        _ => Status::Skipped,
    };
    let file = case.attribute("file").and_then(|it| paths.find(it));
    let failure = (status != Status::Passed).then(|| {
        let told = problem.or(child(&["skipped"]));
        let texts =
            [told, child(&["system-err"]), child(&["system-out"])].map(|node| node.and_then(|it| it.text()));
        let mut parts: Vec<&str> = told
            .and_then(|it| it.attribute("message"))
            .into_iter()
            .chain(texts.into_iter().flatten())
            .map(str::trim)
            .collect();
        parts.retain(|it| !it.is_empty() && !it.eq_ignore_ascii_case("failed"));
        let repeats = usize::from(parts.get(1).is_some_and(|it| it.starts_with(parts[0])));
        let message = regreen_core::secrets::shortened(&parts[repeats..].join("\n"), LONGEST_MESSAGE);
        let own = file
            .zip(case.attribute("line").and_then(|it| it.parse().ok()))
            .map(|(file, line)| Frame { file: file.into(), line });
        let frames = Some(paths.frames(&message))
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| own.into_iter().collect());
        let kind = if status == Status::Skipped {
            "Skipped"
        } else {
            told.and_then(|it| it.attribute("type")).filter(|it| !it.is_empty()).unwrap_or("Failure")
        };
        Failure { kind: kind.into(), message, frames, ..Failure::default() }
    });
    let seconds = case
        .attribute("time")
        .and_then(|it| it.parse().ok())
        .filter(|it: &f64| (0.0..1e6).contains(it))
        .unwrap_or_default();
    let info = TestInfo { id: id.clone(), file: file.map(String::from), name: name.into(), scenario: None };
    (info, TestResult { id, status, seconds, was_idle: false, failure })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_test_that_ran_without_a_problem_has_passed() {
        let report = "\u{feff}<testsuites><testsuite name='s'><testcase classname='a.B' name='one'/>\
            <testcase name='two' classname='test'><error type='E' message='no'>no\u{1b}\n at f (/p/src/a.js:3:9)\n at (node:x:1) (A.java:7)</error></testcase>\
            <testcase name='three' classname='three' status='disabled'/><testcase name='four' time='NaN'><flakyFailure/></testcase>\
            </testsuite><!-- fail 3 --></testsuites>";
        let Report { tests, unnamed_failures, .. } =
            read(report, &Paths::new(vec!["/p/".into()], ["src/a.js", "test/A.java"].into_iter())).unwrap();
        let seen: Vec<_> = tests.iter().map(|(_, it)| (&*it.id, it.status)).collect();
        assert_eq!(
            seen,
            [
                ("a.B::one", Status::Passed),
                ("s::two", Status::Failed),
                ("three", Status::Skipped),
                ("s::four", Status::Failed)
            ]
        );
        let frames: Vec<_> =
            tests[1].1.failure.iter().flat_map(|it| &it.frames).map(|it| (&*it.file, it.line)).collect();
        assert_eq!(frames, [("test/A.java", 7), ("src/a.js", 3)]);
        assert_eq!(unnamed_failures, 1);
        assert!(read("<testsuite><testcase name='a'>", &Paths::default()).is_err());
    }

    #[test]
    fn a_damaged_report_is_refused_or_read() {
        let report = "<testsuite name='s'>\n<testcase classname='a.B' name='one' file='src/a.js' line='3' time='0.1'/>\n\
            <testcase name='two'><failure type='E' message='no'>no\n at f (/p/src/a.js:3:9)\n File \"src/a.js\", line 7</failure></testcase>\n\
            <!-- fail 3 -->\n</testsuite>";
        let paths = Paths::new(vec!["/p/".into()], ["src/a.js"].into_iter());
        regreen_test_utils::survives(&[report], |text| read(text, &paths).is_ok());
    }

    #[test]
    fn a_report_that_nests_without_end_is_read() {
        let report = "<testsuite>".repeat(100_000) + &"</testsuite>".repeat(100_000);
        assert!(read(&report, &Paths::new(Vec::new(), [].into_iter())).unwrap().tests.is_empty());
    }
}
