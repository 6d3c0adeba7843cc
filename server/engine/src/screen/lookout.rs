//! A warm worker on a green project, which tells within moments whether a change breaks a test.

use std::collections::HashMap;

use regreen_backend::{Batch, Control, Verdict, Worker};
use regreen_core::{Error, Lines, Observed, Result, Status, ran_any};
use regreen_search::{Candidate, FileEdits};
use regreen_syntax::{Edit, Kind};

use super::mutants::watch_them_pass;
use super::plan::Screen;
use super::swaps::{self, Reach};

/// Seconds for recording the lines of all the tests.
const LONGEST_LOOK: f64 = 6.0;
/// The seconds of tests that are tried on a change, and of those that a way back must pass besides the broken one.
const LONGEST_TRIAL: f64 = 2.0;
const LONGEST_CHECK: f64 = 0.02;
const FIRST_TESTS: usize = 4;
const REPEATS: usize = 10;
/// New code may rightly run longer than the old did.
const MORE_STEPS: u32 = 4;

pub(crate) struct Lookout {
    worker: Box<dyn Worker>,
    screen: Screen,
    /// Those that pass in the worker, each with its position among the guards. The cheapest first.
    tests: Vec<(usize, Observed)>,
    import_lines: Lines,
}

impl Lookout {
    pub fn begin(mut worker: Box<dyn Worker>, tests: &[String]) -> Result<Self> {
        let mut seen = watch_them_pass(&mut *worker, tests, LONGEST_LOOK)?;
        seen.tests.retain(|it| it.status == Status::Passed);
        let screen = Screen::of_passing_tests(&Vec::from_iter(&seen.tests), &seen);
        let calibration = if seen.tests.is_empty() { None } else { Some(worker.plan(&screen.plan)?) };
        let calibration = calibration.filter(|it| it.trouble.is_none()).ok_or_else(unsteady)?;
        let mut tests = Vec::from_iter(seen.tests.into_iter().enumerate());
        tests.retain(|(at, _)| !calibration.dropped.contains(at));
        tests.sort_by_key(|(_, test)| test.cost());
        Ok(Self { worker, screen, tests, import_lines: calibration.import_lines })
    }

    /// Whether a change lies within functions, which is all that a worker can take.
    pub fn can_take(change: &Candidate) -> bool {
        swaps::reach(change, &Lines::new()) == Reach::Tests
    }

    /// A test that the edits of the change's first file break, and the first of the `ways_back` that mends it.
    pub fn find(&mut self, change: &Candidate, ways_back: &[Candidate]) -> Result<Option<(String, usize)>> {
        if swaps::reach(change, &self.import_lines) == Reach::Import {
            return Ok(None);
        }
        let near = self.tests_near(&change.files[0]);
        tracing::debug!(target: "regreen", "{} of {} tests run the change", near.len(), self.tests.len());
        let Some(broken) = self.first_broken(change, &within(&near, LONGEST_TRIAL))? else { return Ok(None) };
        let guards = Vec::from_iter([broken].into_iter().chain(within(&near, LONGEST_CHECK)));
        for (at, way_back) in ways_back.iter().enumerate().filter(|(_, it)| Self::can_take(it)) {
            let mut batch = swaps::batch([way_back].into_iter(), &self.screen, MORE_STEPS, LONGEST_TRIAL);
            batch.units.iter_mut().for_each(|unit| unit.guards.clear());
            batch.units.iter_mut().take(1).for_each(|unit| unit.guards = guards.clone());
            if batch.units.is_empty() || self.verdicts(&batch)? == [Verdict::Passed] {
                return Ok(Some((self.screen.plan.guards[broken].id.clone(), at)));
            }
        }
        Ok(None)
    }

    /// Whether a test fails with the change each time, and so not by chance.
    pub fn always_breaks(&mut self, change: &Candidate, test: &str) -> Result<bool> {
        let Some((guard, _)) = self.tests.iter().find(|(_, it)| it.id == test) else { return Ok(false) };
        let mut batch = swaps::batch([change; REPEATS].into_iter(), &self.screen, MORE_STEPS, LONGEST_TRIAL);
        batch.units.iter_mut().for_each(|unit| unit.guards = vec![*guard]);
        Ok(self.verdicts(&batch)? == [Verdict::Failed { progress: 0.0 }; REPEATS])
    }

    /// Those that run a changed statement, as guards with their seconds. One for each way through its function is first.
    fn tests_near(&self, file: &FileEdits) -> Vec<(usize, f64)> {
        let tree = &file.source.tree;
        let lines_of = |edit: &Edit| {
            let line = tree.line_of(edit.range.start);
            // Lines that are added follow the one before them.
            let before = line.saturating_sub(edit.range.is_empty().into());
            tree.step_at(line).map_or(line, |it| it.line()).min(before)..=tree.line_of(edit.range.end)
        };
        let lines = Vec::from_iter(file.edits.iter().map(lines_of));
        let runs_one = |test: &Observed| lines.iter().any(|it| ran_any(&test.lines, &file.source.path, it));
        let function = tree.covering(file.span()).enclosing(Kind::Function);
        let around = function.map_or(0..=0, |it| it.line()..=it.last_line());
        let mut counts: HashMap<Vec<u32>, usize> = HashMap::new();
        let mut turn_of = |test: &Observed| {
            let ran = test.lines.get(&file.source.path).into_iter().flat_map(|it| it.keys().copied());
            let count = counts.entry(ran.filter(|it| around.contains(it)).collect()).or_default();
            *count += 1;
            *count
        };
        let near = self.tests.iter().filter(|(_, it)| runs_one(it));
        let mut near = Vec::from_iter(near.map(|(guard, it)| (turn_of(it), (*guard, it.seconds))));
        near.sort_by_key(|(turn, _)| *turn);
        near.into_iter().map(|(_, it)| it).collect()
    }

    /// A verdict names no test, so the change is tried once for each.
    fn first_broken(&mut self, change: &Candidate, mut guards: &[usize]) -> Result<Option<usize>> {
        let whole = swaps::batch([change].into_iter(), &self.screen, MORE_STEPS, LONGEST_TRIAL);
        let mut count = FIRST_TESTS;
        while !guards.is_empty() {
            let mut batch = Batch { scale: whole.scale, seconds: whole.seconds, ..Batch::default() };
            for guard in guards.iter().take(count) {
                let first = batch.units.len();
                batch
                    .candidates
                    .push(whole.candidates[0].iter().map(|(at, it)| (first + at, it.clone())).collect());
                batch.units.extend(whole.units.iter().cloned());
                batch.units[first..].iter_mut().for_each(|unit| unit.guards.clear());
                batch.units[first].guards.push(*guard);
            }
            let verdicts = self.verdicts(&batch)?;
            match verdicts.iter().position(|it| *it != Verdict::Passed) {
                Some(at) => return Ok(matches!(verdicts[at], Verdict::Failed { .. }).then(|| guards[at])),
                None => (guards, count) = (&guards[verdicts.len()..], 2 * count),
            }
        }
        Ok(None)
    }

    fn verdicts(&mut self, batch: &Batch) -> Result<Vec<Verdict>> {
        let screened = self.worker.screen(batch)?;
        let is_sound = screened.control == Control::Same && !screened.verdicts.is_empty();
        if is_sound { Ok(screened.verdicts) } else { Err(unsteady()) }
    }
}

/// The first guards, as far as they fit into so many seconds.
fn within(tests: &[(usize, f64)], mut seconds: f64) -> Vec<usize> {
    let fits = |(_, own): &&(usize, f64)| {
        seconds -= own;
        seconds >= 0.0
    };
    tests.iter().take_while(fits).map(|(guard, _)| *guard).collect()
}

fn unsteady() -> Error {
    Error::Runner { problem: "does not repeat its tests in a worker".into(), output: String::new() }
}
