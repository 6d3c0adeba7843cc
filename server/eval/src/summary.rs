//! Summing the cases up.

use serde::Serialize;

use crate::scored::{Asked, Scored, Verdict, median};

#[derive(Serialize)]
pub(crate) struct Summary {
    set: String,
    cases: usize,
    plausible: usize,
    correct: usize,
    wrong: usize,
    unjudged: usize,
    /// The patches that were called `repaired`, and the wrong ones among them. The rest are first guesses.
    repaired: usize,
    wrongly_repaired: usize,
    correctly_repaired: usize,
    /// The correct share of the repairs that could be judged.
    precision: Option<f64>,
    /// The share of the correct first patches that were called `repaired`.
    kept: Option<f64>,
    /// The cases that end in guesses, of which one is correct.
    correct_among_the_guesses: usize,
    /// The median, over the repaired cases, of the repair's time in cold runs of its test file.
    time_in_cold_runs: Option<f64>,
    candidates_per_second_per_job: Option<f64>,
    /// The median of the candidates that one job screens in the time of one cold run.
    candidates_per_cold_run: Option<f64>,
    peak_memory_mb: Option<f64>,
    sampled: usize,
    sampled_passing: usize,
    disagreements: usize,
    /// The median over the cases in which a model was asked.
    tokens_per_repair: Option<f64>,
    /// Prompts that a replay has no reply to.
    unanswered: usize,
    /// The patches that came with no question, and the correct ones among them.
    without_a_question: usize,
    correct_without_a_question: usize,
    static_gates_in_cold_runs: Option<f64>,
    answered: Option<Answered>,
    without_spec: Option<WithoutSpec>,
}

#[derive(Serialize)]
struct Answered {
    correct: usize,
    wrong: usize,
    /// The cases that end in a correct `repaired`, after two questions at most.
    settled_by_two_questions: usize,
    /// The median over the cases that have any.
    questions: Option<f64>,
}

#[derive(Serialize)]
struct WithoutSpec {
    correct: usize,
    wrong: usize,
    unjudged: usize,
    /// The median, over the cases that are repaired both ways, of the time that specs add.
    spec_stage_in_cold_runs: Option<f64>,
    /// The cases that are correct only with specs, and only without.
    rescued: usize,
    lost: usize,
    tokens_per_repair: Option<f64>,
}

impl Summary {
    pub fn of<'s>(set: &str, cases: impl Iterator<Item = &'s Scored>) -> Self {
        let cases: Vec<&Scored> = cases.collect();
        let count = |verdict: Verdict| cases.iter().filter(|case| case.verdict == verdict).count();
        let repaired = cases.iter().filter(|case| case.verdict != Verdict::NoPatch);
        let confirmed = || cases.iter().filter(|case| case.outcome == "repaired");
        let plain = || cases.iter().filter_map(|case| Some((case, case.without_spec.as_ref()?)));
        let count_plain = |verdict: Verdict| plain().filter(|(_, plain)| plain.verdict == verdict).count();
        let added = plain()
            .filter(|(case, plain)| case.diff.is_some() && plain.diff.is_some())
            .filter_map(|(case, plain)| Some((case.seconds? - plain.seconds?) / case.cold_seconds?));
        let is_correct = |verdict: Verdict| verdict == Verdict::Correct;
        let asked = || cases.iter().map(|case| &case.asked);
        let without_spec = plain().next().map(|_| WithoutSpec {
            correct: count_plain(Verdict::Correct),
            wrong: count_plain(Verdict::Wrong),
            unjudged: count_plain(Verdict::Unjudged),
            spec_stage_in_cold_runs: median(added),
            rescued: plain()
                .filter(|(case, plain)| is_correct(case.verdict) && !is_correct(plain.verdict))
                .count(),
            lost: plain()
                .filter(|(case, plain)| !is_correct(case.verdict) && is_correct(plain.verdict))
                .count(),
            tokens_per_repair: tokens(plain().map(|(_, plain)| &plain.asked)),
        });
        let unquestioned = repaired.clone().filter(|case| case.question.is_none());
        let answers = || cases.iter().filter_map(|case| case.answered.as_ref());
        let answered = answers().next().map(|_| Answered {
            correct: answers().filter(|it| is_correct(it.verdict)).count(),
            wrong: answers().filter(|it| it.verdict == Verdict::Wrong).count(),
            settled_by_two_questions: answers()
                .filter(|it| is_correct(it.verdict) && it.outcome == "repaired" && it.questions <= 2)
                .count(),
            questions: median(answers().filter(|it| it.questions > 0).map(|it| it.questions as f64)),
        });
        let [correctly_repaired, wrongly_repaired] = [Verdict::Correct, Verdict::Wrong]
            .map(|it| confirmed().filter(|case| case.verdict == it).count());
        let share = |part: usize, whole: usize| (whole > 0).then(|| part as f64 / whole as f64);
        let guessed = cases.iter().filter(|case| case.outcome == "unconfirmed");
        Self {
            without_spec,
            answered,
            without_a_question: unquestioned.clone().count(),
            correct_without_a_question: unquestioned.filter(|case| is_correct(case.verdict)).count(),
            static_gates_in_cold_runs: median(
                cases.iter().filter_map(|case| Some(case.static_gates_seconds? / case.cold_seconds?)),
            ),
            tokens_per_repair: tokens(asked()),
            unanswered: asked()
                .chain(plain().map(|(_, plain)| &plain.asked))
                .map(|it| it.unanswered.len())
                .sum(),
            set: set.to_owned(),
            cases: cases.len(),
            plausible: repaired.clone().count(),
            correct: count(Verdict::Correct),
            wrong: count(Verdict::Wrong),
            unjudged: count(Verdict::Unjudged),
            repaired: confirmed().count(),
            wrongly_repaired,
            correctly_repaired,
            precision: share(correctly_repaired, correctly_repaired + wrongly_repaired),
            kept: share(correctly_repaired, count(Verdict::Correct)),
            correct_among_the_guesses: guessed
                .filter(|case| is_correct(case.verdict) || case.later_guess_is_correct)
                .count(),
            time_in_cold_runs: median(repaired.filter_map(|case| Some(case.seconds? / case.cold_seconds?))),
            candidates_per_second_per_job: median(
                cases.iter().filter_map(|case| case.candidates_per_second_per_job),
            ),
            candidates_per_cold_run: median(
                cases
                    .iter()
                    .filter_map(|case| Some(case.candidates_per_second_per_job? * case.cold_seconds?)),
            ),
            peak_memory_mb: cases.iter().filter_map(|case| case.peak_memory_mb).reduce(f64::max),
            sampled: cases.iter().map(|case| case.sampled).sum(),
            sampled_passing: cases.iter().map(|case| case.sampled_passing).sum(),
            disagreements: cases.iter().map(|case| case.disagreements.len()).sum(),
        }
    }
}

fn tokens<'a>(asked: impl Iterator<Item = &'a Asked>) -> Option<f64> {
    median(asked.filter(|it| it.model_calls > 0).map(|it| it.tokens as f64))
}

pub(super) fn line(case: &Scored) -> String {
    let verdict = match case.verdict {
        Verdict::Correct => "correct",
        Verdict::Wrong => "wrong",
        Verdict::Unjudged => "unjudged",
        Verdict::NoPatch => "no patch",
    };
    let what = format!(
        "{} {:.2} s  {}",
        case.name,
        case.seconds.unwrap_or_default(),
        case.summary.as_deref().unwrap_or_default()
    );
    let what = what + &case.question.as_ref().map(|question| format!("  {question}")).unwrap_or_default();
    format!("{verdict:<8} {what} ({})", case.detail)
}

pub(super) fn table<'s>(summaries: impl Iterator<Item = &'s Summary>) -> String {
    let number =
        |value: Option<f64>, decimals: usize| value.map_or("-".into(), |value| format!("{value:.decimals$}"));
    let percent = |share: Option<f64>| share.map_or("-".into(), |share| format!("{:.0}%", 100.0 * share));
    let block = |s: &Summary| {
        let mut lines = vec![
            format!("{}: {} cases", s.set, s.cases),
            format!(
                "  {} plausible: {} correct, {} wrong, {} unjudged",
                s.plausible, s.correct, s.wrong, s.unjudged
            ),
            format!("  {} called repaired, of which {} wrong", s.repaired, s.wrongly_repaired),
            format!(
                "  precision {}, with {} of the correct patches kept; {} more have a correct guess",
                percent(s.precision),
                percent(s.kept),
                s.correct_among_the_guesses
            ),
            format!(
                "  {} with no question, of which {} correct",
                s.without_a_question, s.correct_without_a_question
            ),
            format!(
                "  time to a verified patch: {} cold runs, {} of it in the static gates",
                number(s.time_in_cold_runs, 2),
                number(s.static_gates_in_cold_runs, 2)
            ),
            format!(
                "  one job screens {} candidates a second, {} in a cold run's time",
                number(s.candidates_per_second_per_job, 0),
                number(s.candidates_per_cold_run, 0)
            ),
            format!("  peak memory: {} MB", number(s.peak_memory_mb, 0)),
        ];
        lines.extend(s.without_spec.iter().map(|WithoutSpec { correct, wrong, unjudged, spec_stage_in_cold_runs, rescued, lost, .. }| {
            let added = number(*spec_stage_in_cold_runs, 2);
            format!("  with --no-spec: {correct} correct, {wrong} wrong, {unjudged} unjudged; specs add {added} cold runs, rescue {rescued} and lose {lost}")
        }));
        lines.extend(s.answered.iter().map(|Answered { correct, wrong, settled_by_two_questions, questions }| {
            format!("  with the questions answered: {correct} correct, {wrong} wrong, {settled_by_two_questions} repaired correctly within two; a median of {} where any is asked", number(*questions, 1))
        }));
        lines.extend(s.tokens_per_repair.map(|tokens| format!("  {tokens:.0} tokens a repair")));
        lines.extend(
            (s.unanswered > 0)
                .then(|| format!("  {} prompts have no reply yet; --json lists them", s.unanswered)),
        );
        if s.sampled > 0 {
            lines.push(format!(
                "  warm and cold agree on {} of {} candidates, of which {} pass",
                s.sampled - s.disagreements,
                s.sampled,
                s.sampled_passing
            ));
        }
        lines.join("\n") + "\n"
    };
    summaries.map(block).collect()
}
