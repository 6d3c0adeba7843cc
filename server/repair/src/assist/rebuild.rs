//! Writing one definition afresh, from the sketch and its anchors alone.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Instant;

use regreen_graph::Kind as Defined;
use regreen_model::{Files, Part, Prompt, Question, Reply, Role, Template, digest, read_diff, read_edits};
use regreen_search::{Candidate, Family, Source};
use regreen_sketch::SKETCH;
use regreen_syntax::{Edit, Kind, Node, Role as Child, Tree, apply};
use regreen_trial::{Error, Lab, Result};

use super::agent::Task;
use super::clauses::{anchors, clauses};
use super::excerpts::{Excerpt, fenced, objection};
use super::files::plain;
use super::hunks::with_the_old_docstrings;
use crate::audition::{edits_between, seat_without_a_failure};
use crate::diagnosis::{Bench, without_targets};
use crate::gates::Depth;
use crate::jury::Jury;
use crate::memory::Memory;
use crate::report::listed;
use crate::sources::Sources;
use crate::{Outcome, Patch, Progress, Rejection, Report, Request, Stage};

const STUB: &str = "raise NotImplementedError";
const LONGEST_IMPORTS: u32 = 40;
const TO_A_MODEL: &str = "Reply with the file's path on a line of its own, and one code block that holds any new imports, constants and helpers, and the whole definition.";
const TO_AN_AGENT: &str = "Edit that file in the current folder, and no other. Nobody can answer a question.";

/// The definition's file, with its bodies taken out.
struct Blank {
    source: Arc<Source>,
    symbol: String,
    text: String,
    shown: [(String, RangeInclusive<u32>); 1],
}

/// `name` is as the graph takes it. No test need be red, and none that is need turn green.
pub fn rebuild(request: &Request, name: &str, progress: &dyn Progress) -> Result<Report> {
    if !request.engines.has(Role::Fixer) && request.engines.agent.is_none() {
        return Err(Error::Usage(
            "Only a model or an agent can write a definition afresh. Pass --model or --agent.".into(),
        ));
    }
    if request.workspace.settings.command.is_some() {
        return Err(Error::Usage("`sketch rebuild` needs pytest or unittest, and regreen.toml sets `[command]`. Use `regreen repair`.".into()));
    }
    let began = Instant::now();
    Memory::during(request, "rebuild", |memory| {
        without_targets(request, progress, &|bench, report| {
            let blank = Blank::of(bench, name)?;
            let jury = seat_without_a_failure(bench, memory, began)?;
            let outcome = rounds(&jury, &blank, progress, report);
            jury.tell(report);
            outcome
        })
    })
}

fn rounds(jury: &Jury, blank: &Blank, progress: &dyn Progress, report: &mut Report) -> Result<()> {
    let (request, counsel, symbol) = (jury.request, &jury.counsel, &blank.symbol);
    let (engines, evidence) = (&request.engines, blank.evidence(jury)?);
    if !jury.notices(&blank.candidate(blank.text.clone(), Family::Model))? {
        return Err(Error::Usage(format!(
            "No test, spec or case checks `{symbol}`, so any body would pass. Approve a case for it first."
        )));
    }
    let deadline = Instant::now() + engines.budget(&request.workspace.settings);
    let roles = [engines.has(Role::Fixer).then_some(Some(Role::Fixer)), engines.agent.as_ref().map(|_| None)];
    (report.outcome, report.message) =
        (Outcome::NotRepaired, format!("No new `{symbol}` passed every gate."));
    for role in roles.into_iter().flatten() {
        let (mut replies, mut attempt) = (Vec::<String>::new(), None);
        for round in 1..=engines.config.rounds.get() {
            let who = role.map_or("agent", Role::name);
            progress.stage(Stage::Ask { role: who, spent: 0.0 });
            let about = digest(evidence.iter().map(|it| &*it.text).chain(replies.iter().map(String::as_str)));
            let (name, how) = (
                format!("rebuild-{who}-{round}-{about}"),
                if role.is_some() { TO_A_MODEL } else { TO_AN_AGENT },
            );
            let values =
                vec![("symbol", symbol.clone()), ("path", blank.source.path.clone()), ("how", how.into())];
            let prompt = Prompt {
                template: Template::Rebuild,
                evidence: evidence.clone(),
                values,
                attempt: attempt.take(),
            };
            let reply = match role {
                Some(role) => {
                    counsel.ask(&Question { name: name.clone(), role, prompt, temperature: 0.2 }, deadline)?
                }
                None => counsel.send(
                    &blank.lab(request)?,
                    Task::to_rebuild(&name, &prompt, &blank.source.path, counsel.privacy()),
                    deadline,
                )?,
            };
            let Ok(reply) = reply.map_err(|why| report.message += &format!(" {why}")) else { break };
            report.stats.agent_runs += usize::from(role.is_none());
            progress.stage(Stage::Gate);
            let verdict = match blank.filled(&reply, role.is_some(), jury) {
                Ok(candidate) => gate(jury, &candidate, symbol, &reply, report)?,
                Err(why) => Err(why),
            };
            let outcome = verdict.as_ref().map_or_else(
                |why| format!("rejected: {}", why.lines().next().unwrap_or_default()),
                |()| "passed every gate".into(),
            );
            counsel.note(&name, role, &reply, outcome);
            let Err(why) = verdict else { return Ok(()) };
            attempt = Some((reply.answer().unwrap_or(&reply.text).to_owned(), why));
            replies.push(reply.text);
        }
    }
    Ok(())
}

/// The inner error is for its author to read.
fn gate(
    jury: &Jury,
    candidate: &Candidate,
    symbol: &str,
    reply: &Reply,
    report: &mut Report,
) -> Result<Result<(), String>> {
    *report.stats.tried.entry(candidate.family.name()).or_default() += 1;
    let judgement = jury.judge_one(candidate, Depth::Everything)?;
    if !judgement.is_accepted() {
        let why = objection(&judgement, jury, jury.counsel.privacy());
        report.rejections.push(Rejection::of(candidate, judgement.gates));
        return Ok(Err(why));
    }
    if candidate.files[0].edits.is_empty() {
        (report.outcome, report.message) =
            (Outcome::AlreadyGreen, format!("`{symbol}` came out just as it is."));
        return Ok(Ok(()));
    }
    let mut patch = Patch::new(jury.lab, candidate, judgement.gates, judgement.radius)?;
    (patch.summary, patch.author) = (format!("Rebuild {symbol} from the sketch"), Some(reply.author.clone()));
    (report.outcome, report.patch) = (Outcome::Repaired, Some(patch));
    report.message = format!("`{symbol}` was written afresh from the sketch, and no gate failed.");
    Ok(Ok(()))
}

impl Blank {
    fn of(Bench { lab, red, atlas, .. }: Bench, name: &str) -> Result<Self> {
        let mut sources = Sources::new(lab, red);
        let sites = atlas.graph.definitions(name).into_iter().filter(|it| {
            !it.symbol.is_file() && it.kind != Defined::Variable && !atlas.graph.is_test(it.symbol)
        });
        let mut found: Vec<_> = sites
            .filter_map(|it| Some((sources.get(atlas.relative(it.symbol.file())?)?, it.symbol.name())))
            .collect();
        found.dedup_by(|a, b| (&a.0.path, a.1) == (&b.0.path, b.1));
        let (source, symbol) = match &found[..] {
            [one] => one.clone(),
            [] => {
                return Err(Error::NotFound(format!(
                    "`{name}` is no function or class that regreen may patch. `regreen graph definitions {name}` shows what it is."
                )));
            }
            several => {
                let names = Vec::from_iter(
                    several.iter().map(|(source, symbol)| format!("{}::{symbol}", source.path)),
                );
                return Err(Error::Usage(format!(
                    "`{name}` is defined in several places. Name one of {}.",
                    listed(&names)
                )));
            }
        };
        let tree = source.tree.language().parse(plain(source.text()));
        let stub = |function: Node| {
            let body = function.child(Child::Body)?;
            let head = body.previous_sibling()?;
            let colon = head.end() + tree.text()[head.end()..].find(':')? + 1;
            let indent = body
                .indentation()
                .map_or(format!("{}    ", function.indentation().unwrap_or_default()), String::from);
            Some(Edit::replace(colon..body.lines().end, format!("\n{indent}{STUB}\n")))
        };
        let functions =
            definitions(&tree, symbol).flat_map(Node::descendants).filter(|it| it.is(Kind::Function));
        let outermost = functions.filter(|it| {
            it.symbol() == symbol
                || !it
                    .ancestors()
                    .take_while(|up| up.symbol().len() >= symbol.len())
                    .any(|up| up.is(Kind::Function))
        });
        let text = apply(tree.text(), &outermost.filter_map(stub).collect::<Vec<_>>());
        let blank = source.tree.language().parse(text.clone());
        let lines = definitions(&blank, symbol)
            .map(|it| it.line()..=it.last_line())
            .reduce(|a, b| *a.start()..=*b.end());
        Ok(Self {
            shown: [(source.path.clone(), lines.unwrap_or(1..=1))],
            source,
            symbol: symbol.into(),
            text,
        })
    }

    fn evidence(&self, jury: &Jury) -> Result<Vec<Part>> {
        let (privacy, [(path, lines)]) = (jury.counsel.privacy(), &self.shown);
        let tree = self.source.tree.language().parse(self.text.clone());
        let places: Vec<_> = definitions(&tree, &self.symbol)
            .flat_map(Node::descendants)
            .filter(|it| it.kind().is_step())
            .map(|it| (path.clone(), it.symbol()))
            .collect();
        let governing = jury.rules.governing(&places);
        if governing.is_empty() {
            return Err(Error::Usage(format!(
                "No clause of {SKETCH} governs `{}`, so there is nothing to write it from. Add one.",
                self.symbol
            )));
        } else if let Some(path) = [path, SKETCH].into_iter().find(|it| !privacy.may_send(it)) {
            return Err(Error::Usage(format!(
                "{path} is ignored or looks secret, so no model or agent is shown it. Stop ignoring it."
            )));
        }
        let imports = tree.root().children().filter(|it| it.is(Kind::Import) && it.line() <= LONGEST_IMPORTS);
        let imports: String = imports.map(|it| format!("{}\n", it.text())).collect();
        let within = self.symbol.rsplit_once('.').map_or("", |(class, _)| class);
        let name = format!("{within}.__init__");
        let constructor = definitions(&tree, &name).next().filter(|_| name != self.symbol);
        let own = [
            (!imports.is_empty()).then(|| fenced("python", &imports)),
            constructor.map(|it| Excerpt::of(path, it, it.line()).text),
            Some(Excerpt::of_lines(path, &tree, lines.clone(), within).text),
        ];
        let own = own.into_iter().flatten().map(|text| Part {
            heading: "What you are to write, after its file's imports",
            text,
            rank: 0,
        });
        let shown =
            anchors(jury.rules, &governing, (jury.lab, jury.atlas), privacy, Some((path, &self.symbol)));
        Ok(clauses(&governing, privacy).into_iter().chain(shown).chain(own).collect())
    }

    /// For an agent, which reads the tree for itself.
    fn lab(&self, request: &Request) -> Result<Lab> {
        let mut workspace = request.workspace.clone();
        workspace.buffers.insert(self.source.path.clone(), self.text.clone());
        Lab::open(workspace, &request.cache, &request.cancel)
    }

    fn filled(&self, reply: &Reply, is_a_models: bool, jury: &Jury) -> Result<Candidate, String> {
        let (answer, redactor) = (reply.answer()?, &jury.counsel.privacy().redactor);
        let (mut proposals, family) = match is_a_models {
            true => (read_edits(answer, self, redactor)?, Family::Model),
            false => (read_diff(answer, self, redactor)?, Family::Agent),
        };
        let text = proposals.remove(0).remove(&self.source.path).unwrap_or_default();
        Ok(self.candidate(text, family))
    }

    /// The change to the real file that gives it this text.
    fn candidate(&self, text: String, family: Family) -> Candidate {
        let (language, old) = (self.source.tree.language(), self.source.text());
        let text = with_the_old_docstrings(&language.parse(text), &language.parse(plain(old)))
            .replace('\n', self.source.newline_at(0));
        let mark = &old[..old.len() - old.trim_start_matches('\u{feff}').len()];
        let files = vec![edits_between(Arc::clone(&self.source), &format!("{mark}{text}"))];
        Candidate { files, score: 0.0, family, speculative: false, undoes: None }
    }
}

fn definitions<'t>(tree: &'t Tree, symbol: &'t str) -> impl Iterator<Item = Node<'t>> {
    tree.root()
        .descendants()
        .filter(move |it| (it.is(Kind::Function) || it.is(Kind::Class)) && it.symbol() == symbol)
}

impl Files for Blank {
    fn root(&self) -> &str {
        ""
    }

    fn paths(&self) -> Vec<&str> {
        vec![&self.source.path]
    }

    fn open(&self, path: &str) -> Result<String, String> {
        let own = &self.source.path;
        if path == own { Ok(self.text.clone()) } else { Err(format!("it changes {path}. Change only {own}")) }
    }

    fn shown(&self) -> &[(String, RangeInclusive<u32>)] {
        &self.shown
    }
}
