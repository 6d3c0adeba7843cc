//! Observing tests and screening candidates on a build with probes.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use regreen_core::{
    Collection, Failure, Lines, Observation, Observed, Result, Scope, Shape, Status, TypeInfo, parts,
};

use super::build::ProbedBuild;
use super::scenarios::Results;
use super::sharing::Groups;
use super::variants::BuiltCandidate;
use super::{Is, Outcome, TestRequest};
use crate::toolchain::inline::failure_in;
use crate::worker::{
    Batch, Calibration, Confirmation, Control, Generated, ObserveRequest, Plan, PlannedTest, Screened,
    Trouble, Verdict,
};

/// A step of compiled code is cheap, and a second chance in a later batch is not.
const COMPILED_STEPS: u64 = 40_000;
const MORE_STEPS: u64 = 40;
const OBSERVED_STEPS: u64 = 3_000_000;
const LEAST_TIME: Duration = Duration::from_millis(250);
/// A hang that takes this long to use up its steps makes each dearer than the last, as by growing a string.
const SLOW_HANG: Duration = Duration::from_millis(100);
/// A first test pays for loading and linking.
const WARMING_UP: Duration = Duration::from_secs(1);
/// For a batch that had to be built, beyond the time that this took. What is left of it must be built again, so it
/// ends sooner only for the sake of a candidate that has passed.
const LONGEST_SCREENING: Duration = Duration::from_secs(20);
const LONGEST_WITH_A_PASSER: Duration = Duration::from_secs(5);
/// A test may wait only on the way to its pass. So many candidates that wait may do so to no end.
const MOST_VAIN_WAITS: usize = 3;
/// Finding the candidates that could share a run costs about as much as a test of so many seconds.
const QUICK_TEST: f64 = 0.002;
const CONTROL_EVERY: usize = 32;
const LEAKS_BEFORE_ISOLATING: u32 = 3;

pub(crate) struct SchemataWorker {
    pub probed: ProbedBuild,
    /// Always empty.
    pub(super) collection: Collection,
    pub(super) plan: Plan,
    /// The clock at which each target fails unpatched.
    clocks: Vec<u64>,
    /// The probes that the planned tests run unpatched.
    reached: HashSet<usize>,
    /// Of the last batch's passers, by their variants.
    pub(super) confirmations: HashMap<Vec<String>, Confirmation>,
    leaks: u32,
    /// By test, how long it has been seen to wait and then to end.
    waits: HashMap<String, Duration>,
    vain_waits: usize,
    skips_waits: bool,
    has_a_slow_target: bool,
    /// By test, the lines that it was seen to run.
    pub(super) ran: HashMap<String, Lines>,
    /// By name, what scenarios did while facts were gathered.
    pub(super) tried: HashMap<String, Outcome>,
    pub(super) results: Results,
}

impl SchemataWorker {
    pub fn new(probed: ProbedBuild) -> Self {
        Self {
            probed,
            collection: Collection::default(),
            plan: Plan::default(),
            clocks: Vec::new(),
            reached: HashSet::new(),
            confirmations: HashMap::new(),
            leaks: 0,
            waits: HashMap::new(),
            vain_waits: 0,
            skips_waits: false,
            has_a_slow_target: false,
            ran: HashMap::new(),
            tried: HashMap::new(),
            results: HashMap::new(),
        }
    }

    /// A test that the harness cannot run is left out.
    pub(super) fn observe_tests(&mut self, request: &ObserveRequest) -> Result<Observation> {
        let (mut seen, mut spent) = (Observation::default(), 0.0);
        let mut steps = OBSERVED_STEPS * if request.patient { 16 } else { 1 };
        for test in request.tests {
            let (began, time) = (Instant::now(), Duration::from_secs_f64(request.patience) + WARMING_UP);
            let outcome = match self.tried.get(test.rsplit("::").next().unwrap_or_default()) {
                Some(known) => known.clone(),
                None => self.probed.run(&TestRequest {
                    test,
                    candidate: 0,
                    steps,
                    time,
                    records: true,
                    skips_waits: false,
                    variants: "",
                    forced: "",
                })?,
            };
            let refusal = self
                .probed
                .inline_tests
                .refusal(test)
                .map(|it| format!("scenario step 0: {}: {it}", Failure::UNBUILT));
            let words =
                refusal.clone().or((outcome.is == Is::Stopped).then(|| "scenario step 0: Stopped: ".into()));
            let failure = failure_in(&words.unwrap_or_else(|| outcome.words()), parts(test).0)
                .filter(|_| self.probed.inline_tests.find(test).is_some());
            let status = match outcome.is {
                Is::Passed => Status::Passed,
                Is::Failed => Status::Failed,
                Is::Stopped => Status::Unfinished,
                Is::Missing if refusal.is_some() => Status::Failed,
                Is::Missing => continue,
            };
            if status == Status::Unfinished {
                tracing::debug!(target: "regreen", "{test} does not end in the worker");
                steps = OBSERVED_STEPS / 16;
            }
            for (place, scope) in outcome.seen.iter().filter(|_| request.variables) {
                let Some((file, line)) =
                    place.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?)))
                else {
                    continue;
                };
                let shape = |name: &String| {
                    (
                        name.clone(),
                        TypeInfo {
                            shape: Shape::from_name(&name.to_uppercase()).unwrap_or_default(),
                            members: Scope::new(),
                        },
                    )
                };
                seen.types.extend(scope.values().flatten().map(shape));
                seen.scopes.entry(file.into()).or_default().entry(line).or_default().extend(scope.clone());
            }
            let seconds = began.elapsed().as_secs_f64();
            spent += if seen.tests.is_empty() { 0.0 } else { seconds };
            let steps = Some(outcome.steps).filter(|_| status != Status::Unfinished);
            let lines = self.probed.lines(&outcome.hits);
            self.ran.insert(test.clone(), lines.clone());
            seen.tests.push(Observed {
                seconds: seconds.min(0.05 + outcome.steps as f64 * 1e-7),
                steps,
                lines,
                ..Observed::from_traceback(test, status, failure)
            });
            if spent > request.seconds {
                break;
            }
        }
        Ok(seen)
    }

    pub(super) fn add_inline_tests(&mut self, generated: &[Generated]) {
        generated
            .iter()
            .flat_map(Generated::inline_tests_to_run)
            .for_each(|(_, it)| self.probed.inline_tests.add(it));
    }

    /// A guard that does not pass here is left to the gates.
    pub(super) fn calibrate(&mut self, plan: &Plan) -> Result<Calibration> {
        (self.plan, self.clocks, self.reached) = (plan.clone(), Vec::new(), HashSet::new());
        self.add_inline_tests(&plan.generated);
        let least = if self.probed.harness.takes_variants() { COMPILED_STEPS / 8 } else { COMPILED_STEPS };
        let Plan { targets, guards, also_red, .. } = &mut self.plan;
        targets.iter_mut().chain(guards).chain(also_red).for_each(|it| it.steps += least);
        let (plan, mut calibration) = (self.plan.clone(), Calibration::default());
        let longest_wait = self.probed.dir.lab.workspace().settings.hang_timeout;
        let (mut can_skip_waits, mut ends) = (false, Vec::new());
        for (position, test) in plan.targets.iter().chain(&plan.guards).enumerate() {
            let (trial, began) = (budgeted(test, 0, "", 1), Instant::now());
            let may_wait = position < plan.targets.len() && !hangs(test);
            let patience = WARMING_UP + if may_wait { longest_wait } else { Duration::ZERO };
            let outcome =
                self.probed.run(&TestRequest { records: true, time: trial.time + patience, ..trial })?;
            if may_wait && outcome.is == Is::Failed && began.elapsed() > trial.time + WARMING_UP {
                self.waits.insert(test.id.clone(), began.elapsed());
            }
            self.has_a_slow_target |= may_wait && position == 0 && began.elapsed().as_secs_f64() > QUICK_TEST;
            can_skip_waits |= outcome.can_skip_waits;
            ends.push((test, outcome.is, outcome.clock));
            self.reached.extend(outcome.hits.iter().map(|(probe, _)| probe));
            match (position.checked_sub(plan.targets.len()), outcome.is) {
                (None, Is::Failed | Is::Stopped) => {
                    let is_dear =
                        hangs(test) && outcome.steps > test.steps - least && began.elapsed() > SLOW_HANG;
                    self.plan.targets[position].steps -= if is_dear { least } else { 0 };
                    self.clocks.push(outcome.clock)
                }
                (None, _) => calibration.trouble = Some(Trouble::Differs),
                (Some(_), Is::Passed) => {}
                // A patch must mend a scenario that is red today.
                (Some(_), Is::Failed | Is::Stopped) if self.probed.inline_tests.find(&test.id).is_some() => {}
                (Some(guard), _) => {
                    self.plan.guards[guard].id.clear();
                    calibration.dropped.push(guard);
                }
            }
        }
        self.skips_waits = can_skip_waits && self.end_alike_without_waits(&ends)?;
        Ok(calibration)
    }

    /// Whether each unpatched test still ends in this way, and at this statement.
    fn end_alike_without_waits(&mut self, ends: &[(&PlannedTest, Is, u64)]) -> Result<bool> {
        for &(test, is, clock) in ends.iter().filter(|(_, is, _)| matches!(is, Is::Passed | Is::Failed)) {
            let outcome = self.probed.run(&TestRequest { skips_waits: true, ..budgeted(test, 0, "", 1) })?;
            if outcome.is != is || (is == Is::Failed && outcome.clock != clock) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) fn screen_batch(&mut self, batch: &Batch) -> Result<Screened> {
        let building = Instant::now();
        let all_built = self.probed.enter(batch)?;
        self.confirmations.clear();
        let (mut verdicts, began) = (Vec::new(), Instant::now());
        let (time, build) = (Duration::from_secs_f64(batch.seconds), began - building);
        let is_built = !self.probed.harness.takes_variants();
        let deadline = is_built.then(|| building + time);
        // A batch that overruns is ended with all its verdicts, so one more candidate and a control must fit.
        let has_time = |dearest: Duration, verdicts: &[Verdict]| {
            let longest =
                if verdicts.contains(&Verdict::Passed) { LONGEST_WITH_A_PASSER } else { LONGEST_SCREENING };
            match is_built {
                true => began.elapsed() < build + longest && building.elapsed() + 3 * dearest < time,
                false => began.elapsed() < time,
            }
        };
        let (mut dearest, mut is_controlled) = (Duration::ZERO, false);
        let mut groups = match self.probed.dialect.comparer() {
            Some(comparer) if self.has_a_slow_target => Groups::of(batch, comparer),
            _ => Groups::default(),
        };
        while verdicts.len() < all_built.len() && (verdicts.is_empty() || has_time(dearest, &verdicts)) {
            let (first, is_isolated) = (verdicts.len(), self.leaks >= LEAKS_BEFORE_ISOLATING);
            let end = all_built.len().min(first + if is_isolated { 1 } else { CONTROL_EVERY });
            while verdicts.len() < end && (verdicts.len() == first || has_time(dearest, &verdicts)) {
                let (position, judging) = (verdicts.len(), Instant::now());
                verdicts.push(
                    match all_built[position].is_ok() && self.is_ruled_out(batch, position, &mut groups)? {
                        true => Verdict::Failed { progress: 0.0 },
                        false => self.judge(batch, position, &all_built[position], deadline)?,
                    },
                );
                dearest = dearest.max(judging.elapsed());
            }
            is_controlled = self.control()? == Control::Same;
            if !is_controlled {
                // Some candidate left its mark, and those after it may have suffered.
                (self.leaks, groups) = (self.leaks + 1, Groups::default());
                self.start_afresh()?;
                for position in first + 1..verdicts.len() {
                    verdicts[position] = self.judge(batch, position, &all_built[position], deadline)?;
                    if self.control()? != Control::Same {
                        self.start_afresh()?;
                    }
                }
            }
        }
        let control = if is_controlled { Control::Same } else { self.control()? };
        let building = if is_built { build } else { Duration::ZERO };
        let also_failed = groups.ruled_out.range(verdicts.len()..).copied().collect();
        Ok(Screened { verdicts, control, also_failed, building })
    }

    /// Whether a candidate gets no further than the unpatched code in a run that it shares, now or earlier.
    fn is_ruled_out(&mut self, batch: &Batch, position: usize, groups: &mut Groups) -> Result<bool> {
        if let Some(run) = self.probed.dialect.comparer().and_then(|it| groups.run_for(position, batch, it))
            && let Some((target, clock)) = self.plan.targets.first().zip(self.clocks.first())
        {
            let outcome = match self.probed.enter(&run.batch)?.pop() {
                Some(Ok(built)) => {
                    let trial = budgeted(target, 1, &built.variants, 1);
                    let time = trial.time + 2 * self.waits.get(&target.id).copied().unwrap_or_default();
                    self.probed.run(&TestRequest { skips_waits: self.skips_waits, time, ..trial })?
                }
                _ => Outcome::default(),
            };
            // A server that has died says nothing of the others.
            let has_failed = outcome.is == Is::Failed && outcome.steps > 0;
            groups.hear(&run, &outcome.departures, has_failed && outcome.clock <= *clock);
        }
        Ok(groups.ruled_out.contains(&position))
    }

    fn start_afresh(&mut self) -> Result<()> {
        self.probed.harness.restart();
        self.probed.restore_tree()
    }

    fn control(&mut self) -> Result<Control> {
        let Some(target) = self.plan.targets.first() else { return Ok(Control::Same) };
        let trial = budgeted(target, 0, "", 1);
        let warming_up = if hangs(target) { Duration::ZERO } else { WARMING_UP };
        let waiting = 2 * self.waits.get(&target.id).copied().unwrap_or_default();
        let outcome = self.probed.run(&TestRequest {
            time: trial.time + warming_up + waiting,
            skips_waits: self.skips_waits,
            ..trial
        })?;
        Ok(if matches!(outcome.is, Is::Failed | Is::Stopped) { Control::Same } else { Control::Differs })
    }

    /// A candidate that waits gets half of the time until the deadline, and so costs no other its verdict. One that
    /// shows no promise gets an eighth, as it has most likely deadlocked.
    fn judge(
        &mut self,
        batch: &Batch,
        position: usize,
        built: &Result<BuiltCandidate, bool>,
        deadline: Option<Instant>,
    ) -> Result<Verdict> {
        let built = match built {
            Ok(built) => built,
            Err(true) => return Ok(Verdict::Invalid),
            Err(false) => return Ok(Verdict::Unswappable),
        };
        let Self { probed, plan, clocks, reached, waits, vain_waits, skips_waits, .. } = self;
        let left = deadline.map_or(Duration::MAX, |it| it.saturating_duration_since(Instant::now()));
        let hang_timeout = probed.dir.lab.workspace().settings.hang_timeout;
        let is_a_favourite = position < batch.favourites && !plan.targets.iter().any(hangs);
        let units = || batch.candidates[position].iter().map(|(unit, _)| &batch.units[*unit]);
        let skips_waits = Cell::new(*skips_waits);
        let mut run = |test: &PlannedTest, records: bool, deserves_more: &dyn Fn(&Outcome) -> bool| {
            let known = waits.get(&test.id).copied().unwrap_or_default();
            let mut with = |scale: u64, more_time: Duration| {
                let trial = budgeted(test, position + 1, &built.variants, scale);
                probed.run(&TestRequest {
                    records,
                    skips_waits: skips_waits.get(),
                    time: trial.time + more_time,
                    ..trial
                })
            };
            let first = with(1, 2 * known)?;
            if first.is != Is::Stopped {
                return Ok(first);
            } else if first.steps >= test.steps {
                return if deserves_more(&first) { with(MORE_STEPS, 2 * known) } else { Ok(first) };
            } else if hangs(test) || *vain_waits >= MOST_VAIN_WAITS {
                return Ok(first);
            }
            let longest = hang_timeout.min(left / if deserves_more(&first) { 2 } else { 8 });
            let (began, second) = (Instant::now(), with(MORE_STEPS, longest)?);
            if second.is == Is::Stopped {
                *vain_waits += 1;
            } else {
                waits.insert(test.id.clone(), began.elapsed());
            }
            Result::Ok(second)
        };
        let mut progress = None;
        for (passed, (target, clock)) in plan.targets.iter().zip(&*clocks).enumerate() {
            let deserves_more = |it: &Outcome| passed > 0 || it.clock > *clock || is_a_favourite;
            let mut outcome = run(target, false, &deserves_more)?;
            // The unpatched test never got so far, so nothing shows that the rest of it can do without its waits.
            if outcome.is != Is::Passed && outcome.clock > *clock && skips_waits.replace(false) {
                outcome = run(target, false, &deserves_more)?;
            }
            let further = outcome.clock.saturating_sub(*clock) as f32 / (outcome.clock + 1) as f32;
            progress = match outcome.is {
                Is::Passed => continue,
                Is::Failed if outcome.clock >= *clock && (passed > 0 || further > 0.0) => {
                    Some((passed as f32 + further) / plan.targets.len() as f32)
                }
                _ => return Ok(Verdict::Failed { progress: 0.0 }),
            };
            break;
        }
        let mut guards: Vec<usize> = units().flat_map(|unit| unit.guards.iter().copied()).collect();
        guards.sort_unstable();
        guards.dedup();
        let (mut hits, passes) = (HashSet::new(), progress.is_none());
        let mut guards: Vec<_> =
            guards.iter().filter_map(|it| plan.guards.get(*it)).filter(|it| !it.id.is_empty()).collect();
        let is_a_scenario = |test: &PlannedTest| plan.generated.iter().any(|it| it.tests.contains(&test.id));
        guards.sort_by_key(|it| is_a_scenario(it));
        for test in guards.into_iter().chain(plan.targets.iter().filter(|_| passes)) {
            let outcome = run(test, passes, &|_| passes)?;
            if outcome.is != Is::Passed {
                return Ok(if passes && is_a_scenario(test) {
                    Verdict::Vetoed
                } else {
                    Verdict::Failed { progress: 0.0 }
                });
            }
            hits.extend(outcome.hits.into_iter().map(|(probe, _)| probe));
        }
        if let Some(progress) = progress {
            return Ok(Verdict::Failed { progress });
        }
        let mut mended = 0;
        for test in &plan.also_red {
            mended += u32::from(run(test, false, &|_| true)?.is == Is::Passed);
        }
        let before = units()
            .flat_map(|it| probed.probes_in(&it.file, it.lines))
            .filter(|it| !reached.contains(it))
            .count();
        let after: i32 =
            built.probes.iter().filter(|(probe, _)| !hits.contains(probe)).map(|(_, weight)| weight).sum();
        self.confirmations.insert(
            texts(&batch.candidates[position]),
            Confirmation { passed: true, unreached: Some(after - before as i32), mended },
        );
        Ok(Verdict::Passed)
    }
}

fn hangs(test: &PlannedTest) -> bool {
    test.kind.as_deref() == Some("Stopped")
}

pub(super) fn budgeted<'t>(
    test: &'t PlannedTest,
    candidate: usize,
    variants: &'t str,
    scale: u64,
) -> TestRequest<'t> {
    let time = LEAST_TIME * if scale > 1 { 2 } else { 1 } + Duration::from_secs_f64(5.0 * test.seconds);
    TestRequest {
        test: &test.id,
        candidate,
        steps: test.steps * scale,
        time,
        records: false,
        skips_waits: false,
        variants,
        forced: "",
    }
}

pub(super) fn texts(swaps: &[(usize, String)]) -> Vec<String> {
    swaps.iter().map(|(_, text)| text.clone()).collect()
}
