//! The changes that have led to today's project: what is unsaved, what is uncommitted, and the commits.

use regreen_workspace::{Git, Revision, Step};

use super::Project;

const MOST_COMMITS: usize = 32;

impl Project<'_> {
    /// The newest first, up to and including the first for which `is_the_last` holds. The state in which one of
    /// `tests` last passed splits the uncommitted changes in two.
    pub fn steps(&self, tests: &[String], mut is_the_last: impl FnMut(&Step) -> bool) -> Vec<Step> {
        let (workspace, snapshot) = (self.backend.workspace(), self.backend.snapshot());
        let git = Git::open(workspace);
        let on_disk =
            |path: &String| (path.clone(), std::fs::read(workspace.root.join(path)).ok().map(Into::into));
        let saved = Revision::default().with(workspace.buffers.keys().map(on_disk));
        let head = git.as_ref().and_then(|git| git.committed(snapshot));
        let head = head.map(|head| saved.overlaid_with(&head));

        let pass = self.last_pass(tests).filter(|it| it.commit == git.as_ref().map(Git::head));
        let passed = pass.filter(|it| !it.texts.is_empty()).map(|pass| {
            let written = |(path, text): (&String, &String)| snapshot.change(path, text).ok();
            let sources = pass.texts.iter().filter_map(written).map(|it| (it.path, Some(it.content.into())));
            head.as_ref().unwrap_or(&saved).with(sources)
        });
        let states =
            Vec::from_iter([Revision::default(), saved].into_iter().chain(passed).chain(head.clone()));
        let between = |pair: &[Revision]| Step::between(pair[1].clone(), pair[0].clone(), snapshot);
        let mut uncommitted: Vec<Step> = states.windows(2).map(between).collect();
        let history = git.as_ref().zip(head);
        if let Some(((git, head), oldest)) = history.as_ref().zip(uncommitted.last_mut()) {
            oldest.merged = git.being_merged(head, snapshot);
        }
        let commits = history.into_iter().flat_map(|(git, head)| git.steps_from(&git.head(), head, snapshot));

        let mut steps = Vec::new();
        for step in uncommitted.into_iter().chain(commits.take(MOST_COMMITS)) {
            if step.paths.is_empty() && step.merged.is_none() {
                continue;
            }
            let is_done = is_the_last(&step);
            steps.push(step);
            if is_done {
                break;
            }
        }
        steps
    }

    /// Whether a recent change has taken away a file whose path fits.
    pub fn has_lost(&self, fits: impl Fn(&str) -> bool) -> bool {
        let snapshot = self.backend.snapshot();
        let loses = |step: &Step| step.paths.iter().any(|it| fits(it) && snapshot.content(it).is_none());
        self.steps(&[], loses).last().is_some_and(loses)
    }
}
