//! `regreen watch`: a check after each save, and a repair of what has turned red.

use std::sync::mpsc::channel;
use std::sync::{Arc, Mutex, OnceLock};

use regreen_api::{Check, Foresight, Patch, Progress, Report, Resident, Shard, json};
use regreen_core::{Cancel, Error, Result, counted, file_of, listed, locked};
use regreen_graph::{Folder, Saves};
use serde_json::Value as Json;

use crate::arguments::Common;
use crate::bar::Bar;
use crate::output::{print, print_json};
use crate::screen;
use crate::signals::{on_a_signal, on_signals};
use crate::text::{self, DIM, GREEN, RED, YELLOW, paint, plain};

const MOST_SHOWN: usize = 5;

/// Goes on until it is interrupted.
pub fn run(common: &Common) -> Result<()> {
    let (workspace, stop) = (common.options().workspace(&[])?, on_signals());
    let root = workspace.root.display().to_string();
    if workspace.lone_files.is_some() {
        return Err(Error::Usage(format!(
            "{root} is not a project. Run `regreen watch` in a project's folder."
        )));
    }
    let folder = Folder { root: workspace.root.clone(), exclude: workspace.settings.exclude.clone() };
    let mut saves = Saves::in_folder(folder).map_err(|why| {
        Error::Environment(format!("{root} cannot be watched: {why}. Close other watchers, or `exclude` large folders in regreen.toml."))
    })?;
    let (waker, wakings) = channel();
    let under_way = Arc::new(Mutex::new(Cancel::default()));
    on_a_signal({
        let waker = waker.clone();
        move || waker.send(()).unwrap_or_default()
    });
    std::thread::spawn({
        let under_way = Arc::clone(&under_way);
        move || loop {
            saves.wait();
            let under_way = locked(&under_way);
            under_way.cancel();
            waker.send(()).unwrap_or_default();
        }
    });

    let mut session =
        Session { common, resident: Resident::default(), repairs: Vec::new(), told: Told::default() };
    session.show(&paint(DIM, &format!("Watching {root}. Nothing is written; Ctrl-C stops.\n")), None);
    for number in 0.. {
        let cancel = stop.child();
        {
            let mut under_way = locked(&under_way);
            wakings.try_iter().count();
            *under_way = cancel.clone();
        }
        match session.follow_a_save(cancel) {
            Ok(()) | Err(Error::Cancelled) => {}
            // With no suite that has ever run, there is nothing to watch.
            Err(error) if number == 0 => return Err(error),
            Err(error) => {
                session.told.is_unsettled = true;
                session.show(&format!("\n{}\n", text::error(&error)), Some(json::error(&error)));
            }
        }
        if stop.is_cancelled() || wakings.recv().is_err() || stop.is_cancelled() {
            break;
        }
    }
    Ok(())
}

struct Session<'c> {
    common: &'c Common,
    resident: Resident,
    /// Those that are not over. A save that changes nothing for the tests only interrupts them.
    repairs: Vec<regreen_api::Request>,
    told: Told,
}

/// What is on the user's screen.
#[derive(Default)]
struct Told {
    /// The last check's verdict, and its JSON.
    check: Option<(String, Json)>,
    /// An error or a provisional patch has come since, and nothing has answered it.
    is_unsettled: bool,
    /// The last patch that was shown in full, while its tests have stayed red.
    patch: Option<Patch>,
}

impl Session<'_> {
    fn follow_a_save(&mut self, cancel: Cancel) -> Result<()> {
        let (bar, foreseen) = (Bar::new().having_shown(self.told.patch.as_ref()), OnceLock::new());
        bar.say("Running the tests");
        let tell = |it: Foresight| bar.provisional(foreseen.get_or_init(|| it.patch));
        let check = self.resident.check(&self.common.options().request(&[], cancel.clone())?, &tell);
        drop(bar);
        let mut foreseen = foreseen.into_inner();
        self.told.is_unsettled |= foreseen.is_some();
        match check.inspect_err(|_| self.repairs.clear())? {
            Some(check) => {
                self.show(&in_words(&check), Some(json::check(&check)));
                self.told.check = Some((verdict_of(&check), json::check(&check)));
                self.told.patch.take_if(|_| check.repairs.is_empty());
                self.repairs = check.repairs;
            }
            None if let Some((verdict, json)) =
                self.told.check.as_ref().filter(|_| self.told.is_unsettled) =>
            {
                self.show(
                    &format!("\nThe files are as they were at the last run: {verdict}.\n"),
                    Some(json.clone()),
                )
            }
            None => {}
        }
        self.told.is_unsettled = false;
        while let Some(request) = self.repairs.first_mut() {
            request.cancel = cancel.clone();
            let bar = Bar::new().having_shown(foreseen.as_ref().or(self.told.patch.as_ref()));
            let report = regreen_api::repair_each_cause(request, Shard::WHOLE, &bar);
            drop(bar);
            cancel.check()?;
            let (root, report) = (self.repairs.remove(0).workspace.root, report?);
            foreseen.take_if(|it| report.best_patch().is_some_and(|best| best.diff() == it.diff()));
            self.show(&format!("\n{}", self.in_words(&report)), Some(json::repair(&report, &root)));
            self.told.patch = report.patch;
        }
        if foreseen.is_some() {
            Bar::new().having_shown(None).withdrawn("The runs that followed did not bear it out.");
        }
        Ok(())
    }

    fn in_words(&self, report: &Report) -> String {
        let diff = |patch: &Option<Patch>| patch.as_ref().map(Patch::diff);
        let shown = screen::repair(report, self.common.detail());
        match (&report.patch, report.run) {
            (Some(_), Some(run)) if diff(&report.patch) == diff(&self.told.patch) => {
                format!("The same patch still mends it. `regreen apply {run}` writes it.\n")
            }
            (Some(_), Some(run)) => format!("{shown}\n`regreen apply {run}` writes the patch.\n"),
            _ => shown + &screen::next_steps(report),
        }
    }

    fn show(&self, text: &str, json: Option<Json>) {
        if self.common.json { json.into_iter().for_each(print_json) } else { print(text) }
    }
}

fn in_words(check: &Check) -> String {
    let cause = match check.changed.is_empty() {
        true => String::new(),
        false => format!("{} changed. ", listed(&check.changed)),
    };
    let ran = match (check.ran == check.total, check.is_complete) {
        (true, _) => format!("Ran {}", counted(check.total, "test")),
        // The tests of what does not load are not counted.
        _ if check.red.iter().any(|it| file_of(&it.id) == it.id) => {
            format!("Ran {}", counted(check.ran, "test"))
        }
        (false, true) => format!("Ran the {} of {} tests that this can reach", check.ran, check.total),
        (false, false) => format!("Ran the nearest {} of {} tests", check.ran, check.total),
    };
    let mut lines = vec![format!("\n{}: {}.", plain(&(cause + &ran)), verdict_of(check))];
    let dropped = format!("  Red before, and now skipped or gone: {}", listed(&check.no_longer_run));
    lines.extend((!check.no_longer_run.is_empty()).then(|| paint(YELLOW, &dropped)));
    let (new, old): (Vec<_>, Vec<_>) = check.red.iter().partition(|it| it.is_new);
    for test in new.iter().chain(&old).take(MOST_SHOWN) {
        lines.push(format!("  {}\n    {}", paint(RED, &test.id), plain(&test.failure)));
    }
    lines.extend(
        (check.red.len() > MOST_SHOWN).then(|| format!("  and {} more", check.red.len() - MOST_SHOWN)),
    );
    lines.extend(
        (!check.turned_green.is_empty())
            .then(|| paint(GREEN, &format!("  Green again: {}", listed(&check.turned_green)))),
    );
    if check.changed.is_empty() && !old.is_empty() {
        lines.push("Only what turns red from now on is repaired. For these, run `regreen repair`.".into());
    }
    lines.extend(check.notes.iter().map(|it| paint(YELLOW, &format!("note: {it}"))));
    lines.join("\n") + "\n"
}

fn verdict_of(check: &Check) -> String {
    let (files, tests): (Vec<_>, Vec<_>) = check.red.iter().partition(|it| file_of(&it.id) == it.id);
    let unloaded = format!("{} failed to load", counted(files.len(), "file"));
    match (tests.len(), files.len()) {
        (0, 0) => paint(GREEN, "none is red"),
        (0, _) => paint(RED, &unloaded),
        (count, 0) => paint(RED, &format!("{count} red")),
        (count, _) => paint(RED, &format!("{count} red, and {unloaded}")),
    }
}
