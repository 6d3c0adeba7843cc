//! For a user who has asked for it: a check after each save, and a repair of what has turned red before they ask.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use regreen_api::{Check, Foresight, RedTest, Report, new_request};
use regreen_core::{Result, file_of, locked};
use tokio::sync::mpsc::unbounded_channel;
use tower_lsp::lsp_types::Url;

use super::{Running, crashed, launch};
use crate::index;
use crate::marks::Finding;
use crate::repairs::{Change, TestKey};
use crate::session::{Job, Purpose, Session, Watched};

/// The first check of a project shows what was red before any save.
pub fn begin_to_watch(session: &Arc<Session>, file: &Path) {
    let is_new = |root: &Path| !session.state().watched.contains_key(root);
    if session.watches() && session.workspace_of(file).is_ok_and(|it| is_new(&it.root)) {
        check_after_a_save(session, file);
    }
}

pub fn check_after_a_save(session: &Arc<Session>, file: &Path) {
    let workspace = session.watches().then(|| session.workspace_of(file).ok()).flatten();
    let Some(root) = workspace.filter(|it| it.lone_files.is_none()).map(|it| it.root) else { return };
    // A library's source may be open too, and its tests are none of the user's.
    let is_the_users = index::roots(session).iter().any(|it| file.starts_with(it))
        && !file.iter().any(|it| it == "node_modules" || it == "site-packages");
    if !is_the_users {
        return;
    }
    let Ok(uri) = Url::from_file_path(file) else { return };
    session.state().watched.entry(root.clone()).or_default();
    launch(Arc::clone(session), Purpose::Check, uri, TestKey { file: root, path: Vec::new() }, None);
}

pub fn stop_watching(session: &Session) {
    let mut state = session.state();
    state.watched.clear();
    state.jobs.extract_if(.., |it| it.purpose.is_unasked()).for_each(|it| it.cancel.cancel());
}

/// A repair that they have asked for does not give way to one that they have not.
fn is_in_the_users_hands(session: &Session, test: &TestKey) -> bool {
    session
        .state()
        .jobs
        .iter()
        .any(|it| it.test == *test && it.purpose.ends_in_a_patch() && !it.purpose.is_unasked())
}

impl Running {
    pub(super) async fn check(&self) -> Result<()> {
        let (session, root) = (&self.session, &self.job.test.file);
        let Some(Watched { resident, .. }) = session.state().watched.get(root).cloned() else {
            return Ok(());
        };
        let request = new_request(session.with_buffers(root)?, Vec::new(), self.job.cancel.clone())?;
        let (sender, mut foresights) = unbounded_channel();
        let check = tokio::task::spawn_blocking(move || {
            locked(&resident).check(&request, &|it| sender.send(it).unwrap_or_default())
        });
        let foreseen = match foresights.recv().await {
            Some(foresight) => self.offer_the_foreseen(foresight).await,
            None => None,
        };
        let check = check.await.map_err(crashed).flatten();
        let mut repaired = Vec::new();
        if let Ok(Some(check)) = &check {
            repaired = self.mark_and_repair(check, foreseen.as_ref()).await;
        }
        // A repair of its test takes the offer over.
        if let Some(test) = foreseen.filter(|it| !repaired.contains(it)) {
            let (job, why) = (self.job.id, "The runs that followed did not bear it out.".into());
            drop(session.change(&test, Change::Withdrawn { job, why }));
            session.change(&test, Change::Ended { job }).await;
        }
        check.map(drop)
    }

    async fn offer_the_foreseen(&self, Foresight { test, path, patch }: Foresight) -> Option<TestKey> {
        let key = TestKey { file: self.job.test.file.join(file_of(&test)), path: path? };
        if is_in_the_users_hands(&self.session, &key) {
            return None;
        }
        let job = Job { uri: self.session.documents.get(&key.file)?.uri, test: key, ..self.job.clone() };
        let on_the_test = Running {
            session: Arc::clone(&self.session),
            job,
            has_progress: Default::default(),
            prepared: None,
        };
        let so_far = Report { targets: vec![test], ..Report::default() };
        let (request, project) = on_the_test.request().ok()?;
        let attempt = on_the_test.begin(&request, project).await;
        on_the_test.offer_early(&attempt, &so_far, patch).await;
        Some(on_the_test.job.test)
    }

    /// Gives the tests on which a repair has begun. `favourite` is one if it is red.
    async fn mark_and_repair(&self, check: &Check, favourite: Option<&TestKey>) -> Vec<TestKey> {
        let (session, root) = (&self.session, &self.job.test.file);
        let key_of =
            |it: &RedTest| Some(TestKey { file: root.join(file_of(&it.id)), path: it.path.clone()? });
        let red: HashMap<TestKey, &RedTest> =
            check.red.iter().rev().filter_map(|it| Some((key_of(it)?, it))).collect();
        let was_marked = {
            let mut state = session.state();
            let is_outdated =
                |it: &mut Job| it.purpose == Purpose::RepairAhead && it.test.file.starts_with(root);
            state.jobs.extract_if(.., is_outdated).for_each(|it| it.cancel.cancel());
            let Some(watched) = state.watched.get_mut(root) else { return Vec::new() };
            std::mem::replace(&mut watched.marked, red.keys().cloned().collect())
        };
        for test in was_marked.iter().filter(|it| !red.contains_key(it)) {
            session.change(test, Change::Ran(None)).await;
        }
        for (test, it) in &red {
            let finding = Finding { message: it.failure.clone(), related: Vec::new() };
            session.change(test, Change::Ran(Some(finding))).await;
        }
        let mut repaired = Vec::new();
        for request in &check.repairs {
            let is_aimed_at =
                |it: &&RedTest| request.selectors.iter().any(|selector| selector.matches_id(&it.id));
            let tests = check.red.iter().filter(is_aimed_at).filter_map(key_of);
            if let Some(test) = tests.min_by_key(|it| Some(it) != favourite)
                && !is_in_the_users_hands(session, &test)
                && let Some(document) = session.documents.get(&test.file)
            {
                repaired.push(test.clone());
                launch(Arc::clone(session), Purpose::RepairAhead, document.uri, test, Some(request.clone()));
            }
        }
        repaired
    }
}
