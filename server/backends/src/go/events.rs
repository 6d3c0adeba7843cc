//! Reading what `go test -json` prints.

use std::collections::{BTreeSet, HashMap};

use regreen_backend::{Tally, WorkDir};
use regreen_core::{Status, folder_of, parts, path_in};
use serde::Deserialize;

use super::import_path;

const LONGEST_OUTPUT: usize = 16 << 10;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Event {
    action: String,
    package: String,
    test: String,
    output: String,
    elapsed: f64,
}

pub(super) struct Events<'s> {
    dir: &'s WorkDir,
    module: &'s str,
    import_path: String,
    /// By folder, the file of each test function.
    files: HashMap<String, HashMap<String, String>>,
    /// Tests that have begun and not ended, with what they printed.
    open: Vec<(String, String)>,
    /// Go reports a subtest as failed before it prints its panic.
    failed: Vec<(String, f64, String)>,
    /// Folders of packages that ended early, and of those that ran to their end.
    cut: BTreeSet<String>,
    done: BTreeSet<String>,
    complaints: Vec<String>,
}

impl<'s> Events<'s> {
    pub fn new(dir: &'s WorkDir, module: &'s str) -> Self {
        let (files, open, failed, cut, done, complaints) = Default::default();
        Self {
            dir,
            module,
            import_path: import_path(dir, module),
            files,
            open,
            failed,
            cut,
            done,
            complaints,
        }
    }

    pub fn read(&mut self, line: &str, tally: &mut Tally) {
        let event = serde_json::from_str(line).unwrap_or_else(|_| Event {
            action: "build-output".into(),
            output: line.into(),
            ..Event::default()
        });
        let inside =
            event.package.strip_prefix(&self.import_path).unwrap_or_default().trim_start_matches('/');
        let folder = path_in(self.module, inside).trim_end_matches('/').to_owned();
        if !event.output.is_empty() {
            tally.heard(&event.output);
        }
        if event.output.starts_with("panic: ") || event.output.starts_with("fatal error: ") {
            self.cut.insert(folder.clone());
        }
        if event.test.is_empty() {
            return self.of_a_package(&event, folder, tally);
        }
        let id = self.id(&folder, &event.test);
        let parent = id.rsplit_once('/').filter(|_| event.test.contains('/')).map(|(parent, _)| parent);
        match &*event.action {
            "run" | "cont" => {
                // The time counts against the innermost test.
                tally.running.retain(|(other, _)| !is_within(&id, other));
                self.open.extend((event.action == "run").then(|| (id.clone(), String::new())));
                tally.start(id);
            }
            "pause" => tally.running.retain(|(other, _)| *other != id),
            "output" if !["=== ", "--- "].iter().any(|it| event.output.trim_start().starts_with(it)) => {
                let is_a_crash = self.cut.contains(&folder);
                let failed = self
                    .failed
                    .last_mut()
                    .filter(|(last, ..)| is_a_crash && is_within(last, &id))
                    .map(|(.., text)| text);
                let open = self.open.iter_mut().filter(|(other, _)| *other == id).map(|(_, text)| text);
                open.chain(failed)
                    .filter(|it| it.len() < LONGEST_OUTPUT)
                    .for_each(|it| it.push_str(event.output.trim_start_matches(' ')));
            }
            action @ ("pass" | "fail" | "skip") => {
                let output: String =
                    self.open.extract_if(.., |(other, _)| *other == id).map(|(_, text)| text).collect();
                tally.running.retain(|(other, _)| *other != id);
                parent
                    .filter(|parent| self.open.iter().any(|(other, _)| other == parent))
                    .into_iter()
                    .for_each(|it| tally.start(it.into()));
                match action {
                    "fail" => self.failed.push((id, event.elapsed, output)),
                    "pass" => tally.record(id, Status::Passed, event.elapsed, ""),
                    _ => tally.record(id, Status::Skipped, event.elapsed, &output),
                }
            }
            _ => {}
        }
    }

    fn of_a_package(&mut self, event: &Event, folder: String, tally: &mut Tally) {
        match &*event.action {
            "build-output" if !event.output.starts_with('#') => {
                self.complaints.push(event.output.trim_end().into())
            }
            "pass" | "skip" | "fail" => {
                let is_its = |id: &str| folder_of(parts(id).0) == folder;
                let unended: Vec<_> = self.open.extract_if(.., |(id, _)| is_its(id)).collect();
                self.cut.extend((!unended.is_empty()).then(|| folder.clone()));
                self.failed.extend(unended.into_iter().rev().map(|(id, text)| {
                    (id, 0.0, if text.is_empty() { "the test process exited".into() } else { text })
                }));
                let failed: Vec<_> = self.failed.extract_if(.., |(id, ..)| is_its(id)).collect();
                let is_unexplained = event.action == "fail" && failed.is_empty();
                Self::settle(failed, tally);
                if is_unexplained {
                    self.cut.remove(&folder);
                    let own =
                        self.complaint_about(|it| it == folder).or_else(|| self.complaint_about(|_| true));
                    let why = own.unwrap_or_else(|| "it fails outside its tests".into());
                    tally.refuse(&format!("./{folder}"), &why);
                }
                self.done.insert(folder);
            }
            _ => {}
        }
    }

    /// A test that failed only through its subtests takes the first one's words.
    fn settle(failed: Vec<(String, f64, String)>, tally: &mut Tally) {
        for (id, seconds, output) in &failed {
            let inner = failed.iter().find(|(other, _, text)| is_within(other, id) && !text.is_empty());
            let output = inner.filter(|_| output.is_empty()).map_or(output, |(.., text)| text);
            let output = match output.find("panic: ") {
                Some(at) => &output[at..],
                // testify puts the place first, and the reason later.
                None => &output
                    .split_once("\tError:")
                    .map_or(output.clone(), |(place, reason)| format!("{}\n{place}", reason.trim())),
            };
            tally.record(id.clone(), Status::Failed, *seconds, output);
        }
    }

    /// The tests around one that hung are unfinished too.
    pub fn hung(&mut self, id: &str, tally: &mut Tally) {
        Self::settle(std::mem::take(&mut self.failed), tally);
        let seconds = tally.results().iter().find(|it| it.id == id).map_or(0.0, |it| it.seconds);
        for (open, _) in self.open.drain(..) {
            self.cut.insert(folder_of(parts(&open).0).into());
            if is_within(id, &open) {
                tally.record(open, Status::Unfinished, seconds, "");
            }
        }
    }

    /// The packages that must run again, without the tests that have a result.
    pub fn cut_short(&mut self, and_those_not_reached: bool) -> BTreeSet<String> {
        let tests = self.dir.lab.snapshot().files().map(|(path, _)| path).filter(|it| {
            and_those_not_reached
                && it.ends_with("_test.go")
                && !it.contains("testdata/")
                && !it.contains("vendor/")
        });
        let own = tests.filter(|it| self.dir.home_of(it, "go.mod") == Some(self.module)).map(folder_of);
        self.cut.extend(own.filter(|it| !self.done.contains(*it)).map(String::from));
        std::mem::take(&mut self.cut)
    }

    /// The first thing that the compiler or `go vet` objected to, in one of these folders or in none.
    pub fn complaint_about(&self, is_wanted: impl Fn(&str) -> bool) -> Option<String> {
        let is_a_complaint =
            |it: &&String| it.contains(".go:") || it.starts_with("go: ") && !it.contains("warning");
        let mut all = self.complaints.iter().filter(is_a_complaint);
        all.find(|it| self.folder_in(it).is_none_or(|folder| is_wanted(&folder))).cloned()
    }

    pub fn unbuilt_folders(&self) -> impl Iterator<Item = String> {
        self.complaints.iter().filter_map(|it| self.folder_in(it))
    }

    fn folder_in(&self, complaint: &str) -> Option<String> {
        let (file, _) = complaint.split_once(".go:")?;
        Some(folder_of(&path_in(self.module, file.trim_start().trim_start_matches("./"))).into())
    }

    fn id(&mut self, folder: &str, test: &str) -> String {
        let dir = self.dir;
        let files = self.files.entry(folder.into()).or_insert_with(|| {
            let paths = dir
                .lab
                .snapshot()
                .files()
                .map(|(path, _)| path)
                .filter(|it| folder_of(it) == folder && it.ends_with("_test.go"));
            let functions = |path: &str| {
                dir.text(path)
                    .lines()
                    .filter_map(|it| {
                        Some((it.strip_prefix("func ")?.split('(').next()?.trim().into(), path.into()))
                    })
                    .collect::<Vec<_>>()
            };
            paths.flat_map(functions).collect()
        });
        let file = files.get(test.split('/').next().unwrap_or(test)).cloned();
        format!("{}::{test}", file.unwrap_or_else(|| path_in(folder, "_test.go")))
    }
}

fn is_within(id: &str, outer: &str) -> bool {
    id.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn damaged_events_are_read_to_their_end() {
        let events = r#"{"Action":"run","Package":"m","Test":"TestA"}
{"Action":"run","Package":"m","Test":"TestA/é"}
{"Action":"output","Package":"m","Test":"TestA/é","Output":"    a_test.go:7: got 1, want 2\n"}
{"Action":"fail","Package":"m","Test":"TestA/é","Elapsed":0.1}
{"Action":"output","Package":"m","Test":"TestA","Output":"panic: runtime error: index out of range [3]\n\ta.go:3 +0x1\n"}
{"Action":"fail","Package":"m","Test":"TestA"}
# m/b
b/b.go:3:2: undefined: totl
{"Action":"fail","Package":"m/b","FailedBuild":"m/b"}
{"Action":"fail","Package":"m"}"#;
        crate::fixture::with_files(
            &[("go.mod", "module m\n"), ("a.go", ""), ("a_test.go", "func TestA(t *T) {}\n")],
            |dir| {
                regreen_test_utils::survives(&[events], |text| {
                    let (mut reader, mut tally) = (Events::new(dir, ""), Tally::of(dir));
                    text.lines().for_each(|line| reader.read(line, &mut tally));
                    let _ = (reader.cut_short(true), reader.complaint_about(|_| true));
                    tally.has_failed()
                });
            },
        );
    }
}
