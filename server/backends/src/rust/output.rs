//! Reading what Cargo and the test harness print.

use std::collections::HashMap;
use std::time::Instant;

use cargo_metadata::diagnostic::DiagnosticLevel;
use cargo_metadata::{CompilerMessage, Message};
use regreen_backend::{Tally, WorkDir};
use regreen_core::Status;

use super::targets::id_of;

/// In the id of an example from a doc comment. Its line would move with a patch, so it is counted instead.
pub(super) const EXAMPLE: &str = "::doc[";

pub(super) struct Output<'s> {
    dir: &'s WorkDir,
    /// By the name of a test binary, its crate's first file.
    roots: HashMap<String, String>,
    root: String,
    /// The test that runs: its name, its id and when it began.
    current: Option<(String, String, Instant)>,
    /// The harness says why a test failed only at its end. The same, with the seconds and the reason.
    failed: Vec<(String, String, f64, String)>,
    explained: Option<usize>,
    examples: HashMap<String, usize>,
    /// The names of the tests that never ended.
    cut: Vec<String>,
    complaint: Option<(String, String)>,
}

/// The place and the words of an error, from a line of Cargo's JSON.
pub(super) fn error_in(message: &Message) -> Option<(&str, usize, &str)> {
    let Message::CompilerMessage(CompilerMessage { message: diagnostic, .. }) = message else { return None };
    if diagnostic.level != DiagnosticLevel::Error {
        return None;
    }
    let mut span = diagnostic.spans.iter().find(|it| it.is_primary)?;
    while let Some(expansion) = &span.expansion {
        span = &expansion.span;
    }
    Some((&span.file_name, span.line_start, &diagnostic.message))
}

/// The lines of a file that a message points at, such as where a value was moved.
pub(super) fn related_lines(message: &Message, file: &str) -> Vec<usize> {
    let Message::CompilerMessage(CompilerMessage { message: diagnostic, .. }) = message else {
        return Vec::new();
    };
    diagnostic.spans.iter().filter(|it| it.file_name == file).map(|it| it.line_start).collect()
}

/// A test binary, and its crate's first file.
pub(super) fn binary_in<'m>(dir: &WorkDir, message: &'m Message) -> Option<(&'m str, String)> {
    let Message::CompilerArtifact(artifact) = message else { return None };
    let binary = artifact.executable.as_ref().filter(|_| artifact.profile.test)?;
    Some((binary.as_str(), dir.relative("", artifact.target.src_path.as_str())?))
}

impl<'s> Output<'s> {
    pub fn new(dir: &'s WorkDir) -> Self {
        let (roots, root, current, failed, explained, examples, cut, complaint) = Default::default();
        Self { dir, roots, root, current, failed, explained, examples, cut, complaint }
    }

    pub fn read(&mut self, line: &str, is_whole: bool, tally: &mut Tally) {
        if self.root.is_empty()
            && let Ok(message) = serde_json::from_str::<Message>(line)
        {
            self.roots
                .extend(binary_in(self.dir, &message).map(|(binary, root)| (last_name(binary).into(), root)));
            let error = error_in(&message)
                .map(|(file, line, words)| (file.into(), format!("{file}:{line}: {words}")));
            self.complaint = self.complaint.take().or(error);
            return;
        }
        let started = line
            .strip_prefix("test ")
            .and_then(|it| it.split_once(" ... "))
            .filter(|_| self.explained.is_none());
        if let Some((name, _)) = started.filter(|_| self.current.is_none()) {
            let name = [" - should panic", " - compile fail", " - compile"]
                .iter()
                .fold(name, |name, it| name.trim_end_matches(it));
            let id = self.id(name);
            tally.start(id.clone());
            self.current = Some((name.into(), id, Instant::now()));
        }
        if !is_whole {
            return;
        }
        tally.heard(line);
        let said = started.map_or(line, |(_, said)| said);
        if let Some(binary) = line.strip_prefix("     Running ").or(line.strip_prefix("   Doc-tests ")) {
            self.close(tally);
            self.root = self
                .roots
                .get(last_name(binary).trim_end_matches(')'))
                .cloned()
                .unwrap_or_else(|| binary.into());
        } else if let Some((name, id, began)) =
            self.current.take_if(|_| said == "ok" || said == "FAILED" || said.starts_with("ignored"))
        {
            tally.running.clear();
            match said {
                "ok" => tally.record(id, Status::Passed, began.elapsed().as_secs_f64(), ""),
                "FAILED" => self.failed.push((name, id, began.elapsed().as_secs_f64(), String::new())),
                _ => tally.record(id, Status::Skipped, 0.0, said),
            }
        } else if let Some(name) = line.strip_prefix("---- ").and_then(|it| it.strip_suffix(" stdout ----")) {
            self.explained = self.failed.iter().position(|(other, ..)| other == name);
        } else if let Some(counts) = line.strip_prefix("test result: ") {
            // What a test prints past the harness can look like a verdict, so the harness's own count must agree.
            let counted: Option<usize> =
                counts.split("; ").find_map(|it| it.strip_suffix(" failed")?.parse().ok());
            tally.unnamed_failures += counted.unwrap_or_default().saturating_sub(self.failed.len());
            if counted.is_some_and(|it| it > self.failed.len()) {
                tally.problem = Some("counted more failures than it named".into());
            }
            self.close(tally);
        } else if let Some(at) =
            self.explained.take_if(|_| line == "failures:").map_or(self.explained, |_| None)
        {
            self.failed[at].3.extend([line, "\n"]);
        }
    }

    /// Gives the names of the tests that hung or took their process down.
    pub fn finish(mut self, tally: &mut Tally, is_patched: bool) -> Vec<String> {
        self.close(tally);
        if let Some((file, words)) = self.complaint {
            tally.refuse(&file, &words);
            tally.unbuilt = is_patched.then_some(words);
        }
        self.cut
    }

    fn close(&mut self, tally: &mut Tally) {
        self.explained = None;
        if let Some((name, id, began)) = self.current.take() {
            tally.record(id, Status::Failed, began.elapsed().as_secs_f64(), "panic: the test process ended");
            self.cut.push(name);
            // They run again, and then say why they fail.
            return self.failed.clear();
        }
        for (_, id, seconds, output) in self.failed.drain(..) {
            let (place, words) = output
                .split_once(" panicked at ")
                .and_then(|(_, it)| it.split_once('\n'))
                .unwrap_or(("", &output));
            let words = words.split("note: run with").next().unwrap_or_default().trim();
            let kind = if words.starts_with("assertion") || place.is_empty() { "" } else { "panic: " };
            tally.record(
                id,
                Status::Failed,
                seconds,
                &format!("{kind}{words}\n{}", place.trim_end_matches(':')),
            );
        }
    }

    fn id(&mut self, name: &str) -> String {
        let Some((file, item)) = name
            .split_once(" - ")
            .and_then(|(file, rest)| Some((file, rest.rsplit_once("(line ")?.0.trim())))
        else {
            return id_of(self.dir, &self.root, name);
        };
        let owner = if item.is_empty() {
            file.into()
        } else {
            format!("{file}::{}", item.rsplit("::").next().unwrap_or(item))
        };
        let count = self.examples.entry(owner.clone()).or_default();
        *count += 1;
        format!("{owner}{EXAMPLE}{count}]")
    }
}

fn last_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    const ERROR: &str = r#"{"reason":"compiler-message","package_id":"cart","target":{"name":"cart","kind":["lib"],"src_path":"src/lib.rs"},"message":{"level":"error","message":"cannot find function `totl`","children":[],"spans":[{"is_primary":true,"file_name":"src/lib.rs","byte_start":0,"byte_end":4,"line_start":1,"line_end":1,"column_start":1,"column_end":5,"text":[]}]}}"#;

    #[test]
    fn an_error_has_its_place_and_a_warning_is_none() {
        let message = |line: &str| serde_json::from_str(line).unwrap();
        assert_eq!(error_in(&message(ERROR)), Some(("src/lib.rs", 1, "cannot find function `totl`")));
        assert_eq!(error_in(&message(&ERROR.replace("error", "warning"))), None);
    }

    #[test]
    fn damaged_output_is_read_to_its_end() {
        let output = ERROR.to_owned()
            + r#"
     Running unittests src/lib.rs (target/debug/deps/cart-1)
test tests::a ... ok
test tests::é - should panic ... FAILED
failures:
---- tests::é stdout ----
thread 'tests::é' panicked at src/lib.rs:9:5:
assertion `left == right` failed
  left: "é"
 right: 45
failures:
test result: FAILED. 1 passed; 1 failed; 0 ignored
   Doc-tests cart
test src/lib.rs - total (line 3) ... ignored"#;
        crate::fixture::with_files(&[("src/lib.rs", "mod tests { #[test] fn a() {} }\n")], |dir| {
            regreen_test_utils::survives(&[&output], |text| {
                let (mut reader, mut tally) = (Output::new(dir), Tally::of(dir));
                text.lines().for_each(|line| reader.read(line, true, &mut tally));
                reader.finish(&mut tally, true);
                tally.has_failed()
            });
        });
    }
}
