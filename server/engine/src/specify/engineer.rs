//! The Engineer: compiles scenarios to native tests, runs them, and says how each fared.

use regreen_backend::conventions::{ASSERTION, lacks_a_name};
use regreen_backend::{CompiledScenario, Generated, Job, Mistake, ObserveRequest, Scenarios, Worker};
use regreen_core::{Failure, Observed, Result, Status, Verb, file_of};
use regreen_spec::{Outcome, Problem, Scenario, State};

/// Where a scenario's expectation comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Basis {
    /// The test's id.
    Test(String),
    Example,
    /// The feature's file.
    Written(String),
    Model,
}

/// A scenario as a test, and what it did on the code as it is.
#[derive(Clone)]
pub(crate) struct Tried {
    pub scenario: Scenario,
    pub basis: Basis,
    pub observed: Observed,
    pub now: State,
    pub on_reference: Option<State>,
    file: Generated,
    /// The line at which each step's code begins, and the step's position.
    steps: Vec<(u32, usize)>,
}

/// How long one scenario may take, in seconds.
#[derive(Clone, Copy)]
pub(crate) enum ScenarioTime {
    Each(f64),
    /// Once one has used it up, the rest get little.
    UntilAHang(f64),
}

/// Runs the scenarios as if they stood beside a test file.
pub(crate) fn try_all(
    worker: &mut dyn Worker,
    scenarios: Vec<(Scenario, Basis)>,
    beside: &str,
    patience: ScenarioTime,
) -> Result<Vec<Result<Tried, Problem>>> {
    let named: Vec<_> = scenarios.iter().map(|(it, _)| (it.name.as_str(), &it.actions[..])).collect();
    let compiled = worker.compile(&Scenarios { title: "", files: &[beside.into()], all: named })?;
    let path = compiled.path;
    let tried = |((scenario, basis), outcome): ((Scenario, Basis), CompiledScenario)| {
        let (name, steps) = test_of(&scenario, outcome)?;
        let id = format!("{path}::{name}");
        let observed = Observed::from_traceback(&id, Status::Unfinished, None);
        let file = Generated {
            path: path.clone(),
            text: compiled.text.clone(),
            beside: beside.into(),
            tests: vec![id],
            inline_tests: compiled.inline_tests.clone(),
        };
        Ok(Tried { scenario, basis, observed, now: not_run(), on_reference: None, file, steps })
    };
    let mut all: Vec<_> = scenarios.into_iter().zip(compiled.scenarios).map(tried).collect();
    for observed in observe(worker, &all.iter().flatten().collect::<Vec<_>>(), patience)? {
        for it in all.iter_mut().flatten().filter(|it| it.id() == observed.id) {
            (it.now, it.observed) = (it.state(observed.status, observed.failure.as_ref()), observed.clone());
        }
    }
    Ok(all)
}

pub(super) fn test_of(
    scenario: &Scenario,
    outcome: CompiledScenario,
) -> Result<(String, Vec<(u32, usize)>), Problem> {
    match outcome {
        CompiledScenario::Test { name, steps } => Ok((name, steps)),
        CompiledScenario::Refused { mistake } => Err(problem_in(scenario, mistake)),
    }
}

pub(super) fn problem_in(scenario: &Scenario, mistake: Mistake) -> Problem {
    Problem {
        line: scenario.lines.get(mistake.step).copied().unwrap_or(scenario.line),
        message: format!("This step cannot be compiled: {}. Correct it.", mistake.message),
    }
}

/// `worker` has the reference's code.
pub(crate) fn try_on_reference<'t>(
    worker: &mut dyn Worker,
    scenarios: impl Iterator<Item = &'t mut Tried>,
    patience: ScenarioTime,
) -> Result<()> {
    let scenarios: Vec<&mut Tried> = scenarios.filter(|it| it.on_reference.is_none()).collect();
    let seen = observe(worker, &scenarios.iter().map(|it| &**it).collect::<Vec<_>>(), patience)?;
    for it in scenarios {
        let observed = seen.iter().find(|observed| observed.id == it.id());
        it.on_reference =
            Some(observed.map_or_else(not_run, |seen| it.state(seen.status, seen.failure.as_ref())));
    }
    Ok(())
}

fn observe(worker: &mut dyn Worker, scenarios: &[&Tried], patience: ScenarioTime) -> Result<Vec<Observed>> {
    if scenarios.is_empty() {
        return Ok(Vec::new());
    }
    worker.load(&files_of_scenarios(scenarios.iter().copied()))?;
    let tests: Vec<String> = scenarios.iter().map(|it| it.id().to_owned()).collect();
    let patient = matches!(patience, ScenarioTime::Each(_));
    let (ScenarioTime::Each(patience) | ScenarioTime::UntilAHang(patience)) = patience;
    let seconds = (1.0 + patience) * tests.len() as f64;
    let request =
        ObserveRequest { tests: &tests, seconds, patience, patient, variables: false, in_place: false };
    let observed = worker.observe(&request)?.tests;
    worker.restore_tree()?;
    Ok(observed)
}

/// The files that hold these scenarios, with just them to run.
pub(crate) fn files_of_scenarios<'t>(scenarios: impl Iterator<Item = &'t Tried>) -> Vec<Generated> {
    let mut files: Vec<Generated> = Vec::new();
    // One that does not compile would take its whole file down.
    for it in scenarios.filter(|it| it.observed.failure.as_ref().is_none_or(|it| it.kind != Failure::UNBUILT))
    {
        match files.iter_mut().find(|file| file.path == it.file.path) {
            Some(file) => file.tests.push(it.id().to_owned()),
            None => files.push(it.file.clone()),
        }
    }
    files
}

/// Has the job run the scenarios too.
pub(crate) fn add_to(job: &mut Job, scenarios: &[&Tried]) {
    job.generated.extend(files_of_scenarios(scenarios.iter().copied()));
    // A job for the whole suite collects every file anyway.
    if !job.files.is_empty() || job.only.is_some() {
        for file in scenarios.iter().flat_map(|it| it.needs()) {
            if !job.files.iter().any(|known| known == file) {
                job.files.push(file.to_owned());
            }
        }
    }
}

fn not_run() -> State {
    State::Broken("the runner did not get to it, as when its code does not compile".into())
}

impl Tried {
    pub fn id(&self) -> &str {
        &self.file.tests[0]
    }

    /// The test files that must be collected for it to run.
    pub fn needs(&self) -> impl Iterator<Item = &str> {
        Some(&*self.file.beside)
            .filter(|file| !file.is_empty())
            .into_iter()
            .chain(self.scenario.set_up_file())
    }

    pub fn outcome(&self, with_patch: Option<State>) -> Outcome {
        let Scenario { name, line, role, .. } = self.scenario.clone();
        Outcome {
            name,
            line,
            role,
            now: self.now.clone(),
            on_reference: self.on_reference.clone(),
            with_patch,
            generated: false,
        }
    }

    /// A failure counts only if it comes from the call or from what is expected of it.
    pub fn state(&self, status: Status, failure: Option<&Failure>) -> State {
        let failure = match (status, failure) {
            (Status::Passed, _) => return State::Passed,
            (_, None) => return not_run(),
            (Status::Skipped, Some(why)) => {
                return State::Broken(format!("it is skipped ({})", why.headline()));
            }
            (_, Some(failure)) => failure,
        };
        let is_own = |file: &str| file == file_of(self.id());
        let line = failure.frames.iter().find(|frame| is_own(&frame.file)).map(|frame| frame.line);
        let step = line.and_then(|line| self.steps.iter().rfind(|(first, _)| *first <= line));
        let verb = step.map(|(_, position)| self.scenario.actions[*position].verb);
        let is_misspelt =
            lacks_a_name(&failure.kind) && failure.frames.last().is_some_and(|last| is_own(&last.file));
        let headline = failure.headline();
        match verb {
            _ if status == Status::Unfinished => State::Failed("it does not finish in time".into()),
            _ if failure.is_crash() => State::Failed(headline),
            _ if is_misspelt => State::Broken(headline),
            None | Some(Verb::SetUp | Verb::Given) => State::Broken(format!("its set-up raises {headline}")),
            _ => State::Failed(match headline.strip_prefix(ASSERTION) {
                Some("") => "it does not hold".into(),
                Some(message) if message.starts_with(": it returns ") => message[2..].into(),
                _ => format!("it raises {headline}"),
            }),
        }
    }
}
