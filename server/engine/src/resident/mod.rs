//! A session that stays with a project. It knows each test's latest result, and reruns what a change can reach.

mod foresight;
mod green_build;
mod noticeable;
mod reach;
mod standby;
mod suite;
mod way_back;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Once, OnceLock, Weak};

use regreen_backend::{Backend, private_database};
use regreen_core::{Cancel, Error, Result, Status, file_of};
use regreen_workspace::PrivateDatabase;

use crate::engines::Engines;
use crate::explain::own_test;
use crate::forerun::Forerun;
use crate::known_suite::{Contents, KnownSuite, can_be_renewed};
use crate::reproduce::check_for_a_database;
use crate::request::Request;
use crate::snapshot::{Recall, check_settings, open_backend};
use green_build::{GreenBuild, WarmUp};
use noticeable::noticeable;
use standby::Standby;
use suite::{Renewed, Suite, failures_of};
use way_back::{Texts, WayBack, foreseen};

pub use foresight::Foresight;

#[derive(Default)]
pub struct Resident {
    /// By the runner's name.
    suites: BTreeMap<&'static str, Suite>,
    files: Contents,
    texts: Texts,
    /// The last check found nothing red but what has always been.
    was_green: bool,
    /// They were red when the session began, and have been ever since.
    red_from_the_start: BTreeSet<String>,
    database: Option<Arc<PrivateDatabase>>,
    standby: Option<Standby>,
    /// A save has ended a worker that was still starting.
    has_lost_a_start: bool,
    green_build: Option<GreenBuild>,
    warm_up: Option<WarmUp>,
    forerun: Weak<Forerun>,
}

/// What the tests do after a change.
#[derive(Default)]
pub struct Check {
    /// Empty for the first check.
    pub changed: Vec<String>,
    pub ran: usize,
    pub total: usize,
    /// False if it stopped at a red test, before all that the change can reach had run.
    pub is_complete: bool,
    pub red: Vec<RedTest>,
    pub turned_green: Vec<String>,
    /// They were red, and are now skipped or gone.
    pub no_longer_run: Vec<String>,
    pub notes: Vec<String>,
    /// A repair of what has turned red, for each suite that has any. None of them asks a model.
    pub repairs: Vec<Request>,
}

/// Or a file of tests that does not load.
pub struct RedTest {
    pub id: String,
    /// The names by which its file's text nests it, if it is found there.
    pub path: Option<Vec<String>>,
    pub failure: String,
    /// It has turned red since the session began.
    pub is_new: bool,
}

impl Resident {
    /// `None` if nothing has changed that a test could notice. After an error, the same changes count again.
    /// `tell` may hear of a slip before any test has run cold.
    pub fn check(&mut self, request: &Request, tell: &(dyn Fn(Foresight) + Sync)) -> Result<Option<Check>> {
        let mut request = Request { selectors: Vec::new(), engines: Engines::default(), ..request.clone() };
        request.workspace.database = self.database.clone();
        check_settings(&request.workspace)?;
        self.warm_up = None;
        let first = open_backend(request.workspace.clone(), &request)?;
        let files = self.files.renewed(first.snapshot());
        let is_the_first = self.suites.is_empty();
        let changed =
            if is_the_first { BTreeSet::new() } else { noticeable(self.files.differences(&files), &*first) };
        if !is_the_first && changed.is_empty() {
            return Ok(None);
        }

        let others = request.detector.open_others(&*first, &request.cache, &request.cancel)?;
        let backends = [vec![Arc::clone(&first)], others.backends].concat();
        // A worker that is still starting would slow the run that the user waits for. The next is spared, or someone
        // who saves often would never have one.
        let ended = self.standby.take_if(|it| it.is_starting() && !self.has_lost_a_start);
        self.has_lost_a_start |= ended.is_some();
        drop(ended);
        self.forerun.upgrade().inspect(|it| it.stop());
        let way_back = self
            .was_green
            .then(|| self.texts.way_back(&changed, (&first, &files), self.green_build.as_ref()))
            .flatten();
        let told = Once::new();
        let run_ahead = || way_back.iter().for_each(WayBack::run_ahead);
        if self.green_build.is_some() {
            run_ahead();
        }
        let tell_once = |foresight: Foresight| {
            run_ahead();
            told.call_once(|| tell(foresight));
        };
        let run =
            |likely: &OnceLock<String>| self.renew(&backends, &changed, likely, &run_ahead, &request.cancel);
        let (renewed, restoration) = match (&self.standby, changed.first()) {
            (Some(standby), Some(saved)) if changed.len() == 1 && !standby.is_starting() => {
                standby.beside(saved, (&*first, &files), &request, &tell_once, run)
            }
            _ => (run(&OnceLock::new()), None),
        };
        let renewed = renewed?;
        request.cancel.check()?;
        if let Some(database) = database_for(&*first, &renewed[0].0, &request)? {
            *self = Self { database: Some(database), ..Self::default() };
            return self.check(&request, tell);
        }

        let notes = if is_the_first { others.unavailable } else { Vec::new() };
        let mut check = Check {
            changed: changed.iter().cloned().collect(),
            is_complete: true,
            notes,
            ..Check::default()
        };
        let (before, mut recall) =
            (std::mem::take(&mut self.suites), Recall::load(&request.cache, &request.workspace.root));
        for (backend, (suite, ran)) in backends.iter().zip(renewed) {
            let (runner, has_passed) =
                (backend.runner().name(), |id: &&String| suite.run.status(id) == Some(Status::Passed));
            let (was_red, red) = (before.get(runner).map(|it| failures_of(&it.run)), failures_of(&suite.run));
            recall.add_passes(&**backend, ran.iter().filter(has_passed));
            check.turned_green.extend(was_red.iter().flat_map(BTreeMap::keys).filter(has_passed).cloned());
            let is_dropped = |id: &&String| {
                file_of(id) != *id
                    && suite.run.status(id).is_none_or(|it| it == Status::Skipped)
                    && can_be_renewed(&suite.run)
            };
            check.no_longer_run.extend(was_red.iter().flat_map(BTreeMap::keys).filter(is_dropped).cloned());
            self.red_from_the_start.retain(|id| !has_passed(&id));
            self.red_from_the_start.extend(red.keys().filter(|_| was_red.is_none()).cloned());
            check.ran += BTreeSet::from_iter(&ran).len();
            check.total += suite.run.results.len();
            check.is_complete &= suite.owed.is_empty();

            let new = Vec::from_iter(red.keys().filter(|id| !self.red_from_the_start.contains(*id)).cloned());
            let failed = new.iter().find(|id| suite.run.status(id) == Some(Status::Failed));
            let own_way_back = way_back.as_ref().filter(|_| Arc::ptr_eq(backend, &first)).zip(failed);
            if let Some((WayBack { patch, .. }, test)) = own_way_back.filter(|_| !told.is_completed()) {
                let so_far = "it takes back the save that turned a test red";
                Foresight::new(test, patch, so_far, &*first, &request).into_iter().for_each(&tell_once);
            }
            let restoration = restoration.clone().filter(|(test, _)| new.contains(test));
            let foreseen = foreseen(own_way_back.map(|(it, _)| it), restoration);
            let known = KnownSuite { runner, run: suite.run.clone(), files: files.clone(), foreseen };
            check.repairs.extend((!new.is_empty()).then(|| repair_of(&new, known, &suite, &request)));
            check.red.extend(red.into_iter().map(|(id, failure)| RedTest {
                path: own_test(&**backend, &id).map(|(_, item)| item.path),
                is_new: new.binary_search(&id).is_ok(),
                id,
                failure,
            }));
            self.suites.insert(runner, suite);
        }
        recall.save(&request.cache, &request.workspace.root);
        match is_the_first {
            true => self.texts.renew(first.snapshot().files().map(|(path, _)| path), &*first),
            false => self.texts.renew(changed.iter().map(String::as_str), &*first),
        }
        self.forerun = way_back.and_then(|it| it.forerun.get().map(Arc::downgrade)).unwrap_or_default();
        (self.files, self.was_green) = (files, check.repairs.is_empty());
        if self.was_green {
            self.await_a_slip(first, &changed, &request);
        }
        release_free_memory();
        Ok(Some(check))
    }

    fn renew(
        &self,
        backends: &[Arc<dyn Backend>],
        changed: &BTreeSet<String>,
        likely: &OnceLock<String>,
        before_the_rest: &dyn Fn(),
        cancel: &Cancel,
    ) -> Result<Vec<Renewed>> {
        let renew = |backend: &Arc<dyn Backend>| match self.suites.get(backend.runner().name()) {
            Some(suite) => suite.after(changed, likely, before_the_rest, &**backend, cancel),
            None => Suite::first_run(&**backend, cancel),
        };
        backends.iter().map(renew).collect()
    }

    fn await_a_slip(&mut self, backend: Arc<dyn Backend>, changed: &BTreeSet<String>, request: &Request) {
        let suite = &self.suites[backend.runner().name()];
        // Before any save, the file that was written last is the likeliest to be worked on.
        let at_work = if changed.is_empty() {
            BTreeSet::from_iter(self.files.newest(self.texts.paths()).cloned())
        } else {
            changed.clone()
        };
        let near = suite.files_near(&at_work, &*backend);
        // Where builds are slow, a worker knows no sooner than a cold run.
        if backend.costs().builds_slowly() {
            let is_of_use = self.suites.len() == 1 && backend.runs_side_by_side();
            let is_the_first = is_of_use && self.green_build.is_none();
            self.green_build = is_of_use.then(|| GreenBuild { backend, files: self.files.clone() });
            self.warm_up =
                near.into_iter().next().filter(|_| is_the_first).map(|it| WarmUp::start(it, request));
        } else if !self.standby.as_mut().is_some_and(|it| it.follow(&*backend, &self.files, &near)) {
            self.standby = None;
            if backend.workers().is_some() && !near.is_empty() {
                self.standby =
                    Some(Standby::start(backend, self.files.clone(), near, &suite.run, request.seed));
            }
        }
    }
}

/// glibc keeps what each short-lived thread has freed, which adds up over a day of saves.
fn release_free_memory() {
    // SAFETY: it only returns unused pages to the kernel.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0);
    }
}

/// A copy of the user's PostgreSQL, if a test has asked for that.
fn database_for(
    backend: &dyn Backend,
    suite: &Suite,
    request: &Request,
) -> Result<Option<Arc<PrivateDatabase>>> {
    let errors = suite.run.collection.iter().flat_map(|it| it.errors.values());
    let mut failures = suite.run.results.values().filter_map(|it| it.failure.as_ref()).chain(errors);
    match failures.try_for_each(|it| check_for_a_database(backend, it)) {
        Err(Error::NeedsPostgres { port }) => {
            Ok(private_database(backend.lab(), port, &request.cancel)?.map(Arc::new))
        }
        _ => Ok(None),
    }
}

fn repair_of(red: &[String], known: KnownSuite, suite: &Suite, request: &Request) -> Request {
    let mut request = Request { graph: Some(suite.index.graph.clone()), ..request.clone() };
    // What does not load has no tests to name, so the repair is of whatever is red.
    if red.iter().all(|id| file_of(id) != id) {
        request.aim_at(red);
        request.known_suite = Some(known.into());
    } else {
        request.aim_at_the_suite_of(&red[0]);
    }
    request
}
