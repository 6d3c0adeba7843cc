//! Collecting tests and running them, as pytest would in one process.

use regreen_core::{Collection, Failure, Observed, Status, TestInfo, TestResult, below, file_of, parts};
use regreen_syntax::{Kind, PYTHON, Role};

use super::python::{Interpreter, MOST_STEPS, Outcome, SKIPPED, STOPPED, Sources, Trace};

const SECONDS_PER_STEP: f64 = 1e-6;

pub(super) struct Suite<'s> {
    pub python: Interpreter<'s>,
    pub collection: Collection,
}

impl<'s> Suite<'s> {
    /// `wanted` are files or folders. Without any it collects the whole project.
    pub fn collect(sources: &'s Sources, wanted: &[String]) -> Self {
        let mut files: Vec<&str> = Vec::new();
        for place in if wanted.is_empty() { vec![String::new()] } else { wanted.to_vec() } {
            let is_inside = |path: &str| PYTHON.is_collected_path(path) && below(path, &place).is_some();
            let found = sources.paths().filter(|path| *path == place || is_inside(path));
            let new: Vec<&str> = found.filter(|path| !files.contains(path)).collect();
            files.extend(new);
        }
        let mut suite = Self { python: Interpreter::new(sources), collection: Collection::default() };
        for file in files {
            suite.python.trace.steps = 0;
            match suite.python.load(file) {
                Ok(_) => suite.collection.tests.extend(tests_in(sources, file)),
                Err(failure) if failure.kind == SKIPPED => {}
                Err(failure) => drop(suite.collection.errors.insert(file.into(), *failure)),
            }
        }
        suite.collection.import_lines = std::mem::take(&mut suite.python.trace.lines);
        suite
    }

    /// Afterwards the interpreter's trace is this test's.
    pub fn run(&mut self, id: &str, steps: u64) -> Outcome<()> {
        let (file, name) = parts(id);
        self.python.trace = Trace::new(file, MOST_STEPS);
        let module = self.python.load(file)?;
        self.python.trace = Trace::new(file, steps);
        self.python.call_in(module, name).map(drop)
    }

    pub fn result_of(&mut self, id: &str, steps: u64) -> TestResult {
        let failure = self.run(id, steps).err().map(|failure| *failure);
        let status = match failure.as_ref().map(|failure| failure.kind.as_str()) {
            None => Status::Passed,
            Some(SKIPPED) => Status::Skipped,
            Some(STOPPED) => Status::Unfinished,
            Some(_) => Status::Failed,
        };
        let seconds = self.python.trace.steps as f64 * SECONDS_PER_STEP;
        TestResult { id: id.into(), status, seconds, was_idle: false, failure }
    }

    pub fn observe(&mut self, id: &str) -> Observed {
        let result = self.result_of(id, MOST_STEPS);
        let trace = &self.python.trace;
        Observed {
            steps: (result.status != Status::Unfinished).then_some(trace.steps),
            lines: trace.lines.clone(),
            calls: if result.status.is_red() { trace.calls.iter().cloned().collect() } else { Vec::new() },
            line_reached: result.failure.as_ref().map_or(0, |failure| line_reached(id, failure)),
            ..Observed::from_the_report(&result)
        }
    }
}

/// See [`Observed::line_reached`].
pub(super) fn line_reached(id: &str, failure: &Failure) -> u32 {
    failure.frames.iter().filter(|frame| frame.file == file_of(id)).map(|frame| frame.line).sum()
}

fn tests_in(sources: &Sources, file: &str) -> Vec<TestInfo> {
    let statements = sources.get(file).into_iter().flat_map(|tree| tree.root().children());
    let names = statements.filter(|node| node.is(Kind::Function)).filter_map(|node| node.child(Role::Name));
    let test = |name: &str| TestInfo {
        id: format!("{file}::{name}"),
        file: Some(file.into()),
        name: name.into(),
        scenario: None,
    };
    names.map(|name| name.text()).filter(|name| name.starts_with("test")).map(test).collect()
}
