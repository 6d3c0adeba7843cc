//! A cold run: each package's script as it is written, or for some files the runners that those scripts start.

use std::collections::BTreeMap;

use regreen_backend::{Call, End, Session, WorkDir};
use regreen_core::{Complaint, Error, Result, RunnerChoice, below, parts};
use tempfile::TempDir;

use super::invocation::Invocation;
use super::package::Package;
use super::script::Step;
use super::transcript::Transcript;
use super::{Mode, Node, Purpose, name_of};
use crate::node::report;

/// A script or a runner that has ended.
struct Ended {
    code: i32,
    transcript: Transcript,
    started: Vec<Invocation>,
}

impl Node {
    pub(super) fn run_the_suite(&self, dir: &WorkDir, session: &mut Session) -> Result<()> {
        let mut all: Vec<Invocation> = Vec::new();
        for (at, package) in self.packages.iter().enumerate() {
            let is_inside = |it: &&Invocation| below(&format!("{}/", it.folder), &package.folder).is_some();
            let by_the_root =
                |it: &Invocation| it.origin.is_some_and(|(from, _)| self.packages[from].folder.is_empty());
            let is_done = !package.folder.is_empty() && all.iter().filter(is_inside).any(by_the_root);
            let Some(started) =
                (if is_done { Some(Vec::new()) } else { self.run_the_script(dir, session, at)? })
            else {
                return Ok(());
            };
            all.extend(started);
        }
        if let Some(unseen) = self.runner_that_is_missing(dir, &all)? {
            let Some(started) = self.run_again(dir, session, &unseen, &[])? else { return Ok(()) };
            all.extend(started);
        }
        // A linter in a tool such as `run-s` stops the script on its way to the runner.
        let is_changed = !session.job.changes.is_empty() || !session.job.generated.is_empty();
        if let Some(complaint) = session.tally.complaints.last().filter(|_| all.is_empty() && is_changed) {
            session.tally.unbuilt = Some(complaint.to_string());
            return Ok(());
        } else if all.is_empty() {
            return Err(no_runner_in(&self.packages[self.main], &session.tally.complaints));
        }
        let _ = self.started.set(all);
        Ok(())
    }

    /// `None` if the tally is final.
    fn run_the_script(
        &self,
        dir: &WorkDir,
        session: &mut Session,
        at: usize,
    ) -> Result<Option<Vec<Invocation>>> {
        let (package, steps) = (&self.packages[at], &self.packages[at].script.steps);
        let has_probes = session.tripwire.is_some();
        let Some(text) = package.script.for_the_shell(|_, step| !(has_probes && step.is_a_check)) else {
            return Ok(Some(Vec::new()));
        };
        let call = self.shell(dir, package, &text);
        let Some(Ended { code, transcript, mut started }) =
            self.follow(dir, session, call, &[], steps.len() - 1)?
        else {
            return Ok(None);
        };
        let name = |step: usize| format!("`{}`{}", steps[step].text, where_is(&package.folder));
        for (step, reason, lines) in &transcript.failed_checks {
            session.tally.complaints.push(Complaint {
                by: name(*step),
                reason: reason.clone(),
                is_a_check: true,
                lines: *lines,
            });
        }
        let is_a_build = started.is_empty() && steps[transcript.step + 1..].iter().any(|it| !it.is_a_check);
        if code != 0 && is_a_build {
            fail_the_build(session, &name(transcript.step), &transcript.reason());
            return Ok(None);
        } else if code != 0 {
            let (by, reason) = (name(transcript.step), transcript.reason());
            session.tally.complaints.push(Complaint { by, reason, is_a_check: false, lines: 0 });
        }
        let steps_of_runners =
            transcript.runners.iter().map(|it| it.0).chain(std::iter::repeat(transcript.step));
        started.iter_mut().zip(steps_of_runners).for_each(|(it, step)| it.origin = Some((at, step)));
        Ok(Some(started))
    }

    /// The runner that the settings or the named test ask for, if no script has started one like it. A script that
    /// starts none may be a file of `node:test` that runs itself.
    fn runner_that_is_missing(&self, dir: &WorkDir, started: &[Invocation]) -> Result<Option<Invocation>> {
        let package = &self.packages[self.main];
        let uses_nodes_own = || {
            let files = dir.lab.snapshot().files().map(|(path, _)| path);
            files
                .filter(|it| dir.lab.snapshot().language_of(it).is_some())
                .any(|it| dir.text(it).contains("node:test"))
        };
        let wanted =
            package.asked_for.or((started.is_empty() && uses_nodes_own()).then_some(RunnerChoice::Node));
        let focus =
            dir.lab.workspace().focus.as_ref().filter(|_| dir.lab.workspace().settings.runner.is_none());
        let is_enough = |it: &Invocation| {
            focus.is_some_and(|file| it.files.contains_key(file))
                || (Some(it.runner) == wanted && it.folder == package.folder)
        };
        wanted.filter(|_| !started.iter().any(is_enough)).map(|it| package.plain(it)).transpose()
    }

    pub(super) fn run_files(&self, dir: &WorkDir, session: &mut Session, files: &[String]) -> Result<()> {
        let mut by_package: BTreeMap<usize, Vec<&str>> = BTreeMap::new();
        files.iter().for_each(|file| by_package.entry(self.package_of(file)).or_default().push(file));
        for (package, files) in by_package {
            let known = self.runners_for(dir, package)?;
            let mut wanted: BTreeMap<usize, Vec<&str>> = BTreeMap::new();
            for file in files {
                self.places_of(file, &known)
                    .into_iter()
                    .for_each(|at| wanted.entry(at).or_default().push(file));
            }
            for (at, files) in wanted {
                if let Some(build) = self.build_before(dir, &known[at], session.tripwire.is_some())
                    && let (false, said) = dir.build(&build)?
                {
                    fail_the_build(
                        session,
                        "the test script",
                        said.iter().rfind(|it| !it.is_empty()).map_or("", |it| it),
                    );
                    return Ok(());
                }
                if self.run_again(dir, session, &known[at], &files)?.is_none() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// Those that the suite has started, or else those that a rehearsal of a package's script shows.
    pub(super) fn runners_for(&self, dir: &WorkDir, at: usize) -> Result<Vec<Invocation>> {
        if let Some(started) = self.started.get().or(self.rehearsed.get().filter(|_| at == self.main)) {
            return Ok(started.clone());
        }
        let (package, notes, mut found) = (&self.packages[at], folder_for_notes(dir)?, Vec::new());
        if let Some(text) = package.script.for_the_shell(|_, step| !step.is_a_check) {
            let purpose =
                Purpose { mode: Mode::Rehearse, notes: notes.path(), files: &[], has_probes: false };
            dir.build(&self.with_orders(dir, self.shell(dir, package, &text), purpose))?;
            found = Invocation::take_all(dir, notes.path());
            found.iter_mut().for_each(|it| it.origin = Some((at, package.script.steps.len())));
        }
        found.extend(self.runner_that_is_missing(dir, &found)?);
        if found.is_empty() {
            return Err(no_runner_in(package, &[]));
        }
        Ok(if at == self.main { self.rehearsed.get_or_init(|| found).clone() } else { found })
    }

    /// The runners that ran a file, those under which it was red first. Else the likeliest one.
    pub(super) fn places_of(&self, file: &str, known: &[Invocation]) -> Vec<usize> {
        let mut places: Vec<usize> =
            (0..known.len()).filter(|at| known[*at].files.contains_key(file)).collect();
        places.sort_by_key(|at| !known[*at].files[file]);
        let package = &self.packages[self.package_of(file)];
        let unlikeness =
            |at: &usize| (known[*at].folder != package.folder, Some(known[*at].runner) != package.runner);
        if places.is_empty() { Vec::from_iter((0..known.len()).min_by_key(unlikeness)) } else { places }
    }

    /// The steps that a script takes on its way to a runner, if any of them could be a build.
    pub(super) fn build_before(&self, dir: &WorkDir, runner: &Invocation, has_probes: bool) -> Option<Call> {
        let (package, last) = runner.origin.map(|(at, step)| (&self.packages[at], step))?;
        let is_wanted = |at: usize, step: &Step| at <= last && !step.is_a_check && step.runner().is_none();
        let call = self.shell(dir, package, &package.script.for_the_shell(is_wanted)?);
        // Nobody reads the notes of this rehearsal, so they go nowhere.
        Some(self.with_orders(
            dir,
            call,
            Purpose { mode: Mode::Rehearse, notes: "".as_ref(), files: &[], has_probes },
        ))
    }

    fn run_again(
        &self,
        dir: &WorkDir,
        session: &mut Session,
        runner: &Invocation,
        files: &[&str],
    ) -> Result<Option<Vec<Invocation>>> {
        let ended = self.follow(dir, session, runner.call(&self.program, dir), files, 0)?;
        if ended.as_ref().is_some_and(|it| it.started.is_empty()) {
            session.tally.problem = Some("wrote no report".into());
        }
        Ok(ended.map(|it| it.started).filter(|it| !it.is_empty()))
    }

    /// Runs a call, and adds to the tally what its runners report. `None` if the tally is final.
    fn follow(
        &self,
        dir: &WorkDir,
        session: &mut Session,
        call: Call,
        files: &[&str],
        last_step: usize,
    ) -> Result<Option<Ended>> {
        let (notes, mut transcript) = (folder_for_notes(dir)?, Transcript::default());
        let purpose = Purpose {
            mode: Mode::Report,
            notes: notes.path(),
            files,
            has_probes: session.tripwire.is_some(),
        };
        let mut call = self.with_orders(dir, call, purpose);
        call.env.extend(
            session.tripwire.map(|it| ("REGREEN_TRIPWIRE".into(), it.as_millis().to_string().into())),
        );
        call.env.extend(session.job.shows_values.then(|| ("REGREEN_VALUES".into(), "1".into())));
        if session.job.updates_snapshots {
            let titles =
                session.job.only.iter().flatten().map(|id| regex::escape(&parts(id).1.replace("::", " ")));
            call = call.env("REGREEN_UPDATE", format!("^ ?({})$", Vec::from_iter(titles).join("|")));
        }
        let read = |line: &str, is_whole: bool, tally: &mut _| {
            if is_whole {
                transcript.read(line, last_step, tally)
            }
        };
        let End::Exited(code) = session.follow(dir, dir.stream(&call)?, read)? else { return Ok(None) };
        let (mut started, tally) = (Invocation::take_all(dir, notes.path()), &mut session.tally);
        tally.unnamed_failures += usize::from(transcript.has_unhandled_errors);
        for (at, runner) in started.iter_mut().enumerate() {
            report::read(dir, runner, tally);
            if let Some(status @ 1..) = runner.status.filter(|_| !runner.is_red()) {
                let said = transcript.runners.get(at).map_or("", |(_, reason)| reason);
                tally.complaints.push(Complaint {
                    by: format!("{}{}", name_of(runner.runner), where_is(&runner.folder)),
                    reason: format!("it exited with status {status}, though no test failed. {said}")
                        .trim_end()
                        .into(),
                    is_a_check: false,
                    lines: 0,
                });
            }
        }
        Ok(tally.problem.is_none().then_some(Ended { code, transcript, started }))
    }
}

/// Notes hold the tests' environment, so they go with the run.
fn folder_for_notes(dir: &WorkDir) -> Result<TempDir> {
    tempfile::tempdir_in(&dir.tree.kept).map_err(Error::io("create", &dir.tree.kept))
}

fn where_is(folder: &str) -> String {
    if folder.is_empty() { String::new() } else { format!(" in {folder}") }
}

fn fail_the_build(session: &mut Session, step: &str, reason: &str) {
    if session.job.changes.is_empty() {
        session.tally.problem = Some(format!("could not start, since the build failed in {step}"));
    } else {
        session.tally.unbuilt = Some(format!("the build failed in {step}: {reason}"));
    }
}

fn no_runner_in(package: &Package, complaints: &[Complaint]) -> Error {
    let steps: Vec<&str> = package.script.steps.iter().map(|it| &*it.text).collect();
    let script = steps.join(" && ");
    let known = "the runners that regreen can read: Vitest, Jest, Mocha, node:test and cucumber-js";
    let remedy = "`[command]` in regreen.toml to run it with a JUnit report, or `runner` to start one of those directly";
    Error::Environment(match complaints.iter().find(|it| !it.is_a_check) {
        Some(it) => format!(
            "{it}. So the test script, `{script}`, started none of {known}. Mend that step; if it is another runner, set {remedy}."
        ),
        None => format!("The test script, `{script}`, started none of {known}. Set {remedy}."),
    })
}
