//! Changing the archive in `.regreen`. Each write is of a whole file, in one step.

use std::fs;
use std::fs::File;
use std::path::Path;
use std::time::SystemTime;

use regreen_core::{Action, Error, Result};
use regreen_sandbox::IN_A_TRIAL;
use regreen_sketch::{CASES, Case, CaseStatus, Revision, SKETCH, Sketch, Stamp, WRONG, WrongPatch};
use regreen_spec::{Draft, Role, file_name};
use regreen_workspace::{replace, write_new};

use super::review::{Review, diff};
use crate::request::Request;
use crate::stored::{Feature, KeptCase, StoredCases, id_of, inside, read_sketch};

/// A case of one scenario, without the tag that a spec would give it.
pub(super) fn case_text(
    name: &str,
    description: &[String],
    tests: &[String],
    scenario: &str,
    actions: &[Action],
) -> String {
    let draft = Draft { name, description, tests, scenarios: vec![(scenario, Role::Preserves, actions)] };
    draft.write().0.replacen("\n  @preserves", "", 1)
}

/// Only [`Self::add`] and [`Self::review`] ask the request's model.
pub struct Archive<'r>(pub &'r Request);

impl Archive<'_> {
    pub fn stored(&self) -> Result<StoredCases> {
        StoredCases::of(self.0)
    }

    /// It is pending, whatever its text says. `wrong` is a diff of a patch that it is meant to reject.
    pub fn add(&self, file: &Path, wrong: Option<&[u8]>) -> Result<Review> {
        let feature = Feature::of(
            file.to_string_lossy().into_owned(),
            &fs::read(file).map_err(Error::io("read", file))?,
        )?;
        Case(&feature.text).revision().map_err(|problem| problem.in_file(&feature.file))?;
        let wrong = wrong.map(|diff| self.wrong_in(diff)).transpose()?;
        // Nothing is added to an archive that cannot be read.
        read_sketch(self.root()).and_then(|_| self.stored())?;
        let id =
            self.keep(&file.file_stem().unwrap_or_default().to_string_lossy(), &feature.text, wrong.clone())?;
        let review = self.review_against(&id, wrong.as_ref())?;
        if review.report.unanswered.is_empty() {
            self.write(&review.case.file, &Case(&review.text).stamped(&Stamp::default()))?;
        }
        Ok(Review { case: self.stored()?.case(&id)?.clone(), ..review })
    }

    /// Approves what a person was shown: the case, and its revision of the sketch.
    pub fn approve(&self, review: &Review) -> Result<KeptCase> {
        let _lock = self.lock_for_a_person()?;
        let (stored, file) = (self.stored()?, &review.case.file);
        let case = stored.case(file)?;
        if case.feature.text != review.case.feature.text {
            return Err(Error::Usage(format!(
                "{file} has changed since it was shown, so it was not approved. Approve it again."
            )));
        }
        let sketch = self.sketch_without(review.replaces.as_ref(), case, &stored)?;
        for kept in stored.wrong.iter().filter(|it| review.escaped.contains(&it.patch.name())) {
            kept.file
                .iter()
                .try_for_each(|file| self.write(file, &WrongPatch::with_case(&kept.text, None)))?;
        }
        // An approval that is cut short here can be made again.
        self.write(SKETCH, &review.revision.made_in(&sketch))?;
        self.decide(
            file,
            &review.text,
            Stamp { is_pinned: case.stamp.is_pinned, ..self.stamp(CaseStatus::Approved) },
        )
    }

    /// What the case has written in the sketch goes too, unless people have reworded it or another case needs it.
    pub fn reject(&self, id: &str) -> Result<(KeptCase, String)> {
        self.stored()?.case(id)?;
        let _lock = self.lock_for_a_person()?;
        let (stored, before) = (self.stored()?, read_sketch(self.root())?.unwrap_or_default());
        let case = stored.case(id)?;
        let after = self.sketch_without(
            case.revision.as_ref().filter(|_| Case(&case.feature.text).was_approved()),
            case,
            &stored,
        )?;
        self.write(SKETCH, after.text())?;
        let case = self.decide(&case.file, &case.feature.text, self.stamp(CaseStatus::Rejected))?;
        Ok((case, diff(&before, after.text())))
    }

    /// A pinned case is always in the regression set.
    pub fn pin(&self, id: &str, is_pinned: bool) -> Result<KeptCase> {
        if !self.stored()?.case(id)?.is_approved() {
            return Err(Error::Usage(format!(
                "Only an approved case can be pinned. Run `regreen case approve {id}` first."
            )));
        }
        let _lock = self.lock_for_a_person()?;
        let case = self.stored()?.case(id)?.clone();
        self.decide(&case.file, &case.feature.text, Stamp { is_pinned, ..case.stamp.clone() })
    }

    pub(super) fn root(&self) -> &Path {
        &self.0.workspace.root
    }

    /// Gives the id of the pending case. That ends in a digest of its text, so that two branches never add
    /// different cases under one name.
    pub(super) fn keep(
        &self,
        name: &str,
        feature: &str,
        wrong: impl IntoIterator<Item = WrongPatch>,
    ) -> Result<String> {
        if self.0.workspace.settings.command.is_some() {
            return Err(Error::Usage(
                "Cases need a runner that regreen knows, and regreen.toml sets `[command]`. Write the rule as a test."
                    .into(),
            ));
        }
        let (text, folder) = (Case(feature).stamped(&Stamp::default()), inside(self.root(), CASES)?);
        let stem = format!("{}-{}", file_name(name), &regreen_core::digest_texts([&*text])[..6]);
        let paths = (1..).map(|n| {
            folder.join(if n == 1 { format!("{stem}.feature") } else { format!("{stem}-{n}.feature") })
        });
        let is_the_same = |old: &str| {
            Case(old).stamp().is_ok_and(|it| it.status == CaseStatus::Pending)
                && Case(old).feature().trim() == Case(&text).feature().trim()
        };
        let mut taken = paths.clone().map_while(|path| Some((fs::read_to_string(&path).ok()?, path)));
        let path = match taken.find(|(old, _)| is_the_same(old)) {
            Some((_, path)) => path,
            None => write_new(paths, &text)?.expect("some name is free"),
        };
        let id = id_of(&path.file_name().unwrap_or_default().to_string_lossy()).to_owned();
        for patch in wrong.into_iter().filter(|it| !it.files.is_empty()) {
            self.keep_wrong(&WrongPatch { rejected_by: Some(id.clone()), ..patch })?;
        }
        Ok(id)
    }

    /// One that is kept already stays as it is, if an approved case rejects it.
    pub(super) fn keep_wrong(&self, patch: &WrongPatch) -> Result<()> {
        let file = format!("{WRONG}/{}.md", patch.name());
        if write_new([inside(self.root(), &file)?], &patch.text())?.is_some() {
            return Ok(());
        }
        let stored = self.stored()?;
        let is_covered =
            |kept: &WrongPatch| stored.approved().any(|it| kept.rejected_by.as_ref() == Some(&it.id));
        let mut kept =
            stored.wrong.iter().filter(|it| it.file.as_ref() == Some(&file) && !is_covered(&it.patch));
        kept.try_for_each(|it| {
            self.write(&file, &WrongPatch::with_case(&it.text, patch.rejected_by.as_deref()))
        })
    }

    /// The sketch as it is on disk, less one of a case's revisions.
    pub(super) fn sketch_without(
        &self,
        revision: Option<&Revision>,
        case: &KeptCase,
        stored: &StoredCases,
    ) -> Result<Sketch> {
        let sketch = read_sketch(self.root())?.unwrap_or_default();
        let Some(revision) = revision else { return Ok(sketch) };
        let others: Vec<_> = stored
            .approved()
            .filter(|it| it.id != case.id)
            .map(|it| (it.revision.as_ref(), &*it.rule))
            .collect();
        Sketch::parse(&revision.taken_back(&sketch, &others)).map_err(|problem| problem.in_file(SKETCH))
    }

    pub(super) fn write(&self, file: &str, text: &str) -> Result<()> {
        let path = inside(self.root(), file)?;
        if fs::read(&path).unwrap_or_default() == text.as_bytes() {
            return Ok(());
        }
        if fs::metadata(&path).is_ok_and(|it| it.permissions().readonly()) {
            return Err(Error::Usage(format!(
                "{file} is read-only, so it was not changed. Make it writable."
            )));
        }
        replace(&path, text)
    }

    pub(super) fn refuse_a_program(&self) -> Result<()> {
        match std::env::var_os(IN_A_TRIAL) {
            Some(_) => Err(Error::Usage("Only a person decides on a case, and this is a test or an agent that regreen runs. Leave it pending.".into())),
            None => Ok(()),
        }
    }

    /// Two approvals at once must not lose a revision.
    fn lock_for_a_person(&self) -> Result<File> {
        self.refuse_a_program()?;
        let path = self.root().join(CASES);
        let folder = File::open(&path).map_err(Error::io("open", &path))?;
        // Some network file systems have no locks on folders.
        let _ = folder.lock();
        Ok(folder)
    }

    fn decide(&self, file: &str, text: &str, stamp: Stamp) -> Result<KeptCase> {
        self.write(file, &Case(text).stamped(&stamp))?;
        self.stored()?.case(file).cloned()
    }

    fn stamp(&self, status: CaseStatus) -> Stamp {
        let at = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        Stamp { status, is_pinned: false, at: Some(at), by: Some(name_of_the_user(self.root())) }
    }
}

pub(crate) fn name_of_the_user(root: &Path) -> String {
    let config =
        git2::Repository::discover(root).and_then(|it| it.config()).or_else(|_| git2::Config::open_default());
    let name = config.and_then(|it| it.get_string("user.name")).ok().or_else(|| std::env::var("USER").ok());
    name.unwrap_or_else(|| "the user".into())
}
