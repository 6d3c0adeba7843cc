//! The search, as a source of candidates: it is given all that is known of the failure.

use regreen_memory::Experience;
use regreen_search::{Evidence, Search};

use crate::diagnosis::Diagnosis;
use crate::explain::Finding;
use crate::scheduler::Background;
use crate::screen::GROUP;

/// So many of the tests' frames lend their words and values to candidates.
const MOST_TEST_FRAMES: usize = 3;

/// Makes the first candidates in the background, while inferring the spec leaves a core idle.
pub(crate) fn generate(diagnosis: &Diagnosis, experience: &Experience) -> Background<Search> {
    let Diagnosis { project, suspects, .. } = diagnosis;
    let locations = suspects.ranked.iter().map(|entry| entry.location.clone()).collect();
    let mut search = Search::new(evidence(diagnosis), locations, project.request.seed);
    // Where each candidate costs a run of the whole suite, only undoing an edit is likely enough.
    if project.backend.costs().is_whole_suite() {
        search.without_templates();
    }
    let test_is_as_new = diagnosis.cause.finding.as_ref().is_some_and(Finding::is_only_suspected);
    for version in &suspects.past.versions {
        search.add_history(version, test_is_as_new);
    }
    for (family, taken) in &experience.taken {
        search.favour(family, *taken);
    }
    let ahead = if project.request.engines.search { GROUP } else { 0 };
    Background::start(move || {
        search.make_ahead(ahead);
        search
    })
}

/// For a repair whose only candidate is known already.
pub(crate) fn no_candidates(Diagnosis { project, red, .. }: &Diagnosis) -> Search {
    Search::new(Evidence::new(&red.observation, std::iter::empty()), Vec::new(), project.request.seed)
}

fn evidence(Diagnosis { project, red, suspects, .. }: &Diagnosis) -> Evidence {
    let (sources, index) = (&suspects.sources, project.index());
    let mut evidence = Evidence::new(&red.observation, sources.parsed());
    for failure in red.failures() {
        evidence.add_failure(failure);
    }
    let frames = red.failures().flat_map(|failure| failure.frames.iter().rev());
    let mut in_tests: Vec<_> =
        frames.filter(|it| !sources.may_patch(&it.file) || sources.is_in_a_test(&it.file, it.line)).collect();
    in_tests.dedup();
    for frame in in_tests.into_iter().take(MOST_TEST_FRAMES) {
        if let Ok(file) = project.backend.snapshot().source(&frame.file) {
            evidence.add_test(&file.language.parse(file.text), frame.line);
        }
    }
    for source in sources.parsed() {
        let here = suspects.ranked.iter().filter(|entry| entry.suspect.file == source.path);
        let steps: Vec<_> = here.map(|entry| source.tree.node(entry.location.step)).collect();
        evidence.add_names(&index.graph, &index.absolute(&source.path), source, &steps);
        evidence.add_anchors(&source.path, project.rules().anchors_for(source, &steps, index));
    }
    evidence
}
