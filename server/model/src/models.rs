//! Asking the models of one repair: fitting a prompt, retrying, and keeping to the budget.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use regreen_core::secrets::redact_by_looks;
use regreen_core::{Cancel, timed};
use serde_json::Value as Json;

use crate::answer::{Ending, Reply};
use crate::budget::{Budget, Call, Usage};
use crate::conversation::{Conversation, tokens_in};
use crate::fault::{Parameter, Trouble};
use crate::http::{NoResponse, Patience};
use crate::provider::{Completion, Request, trouble_in};
use crate::relay::NoAnswer;
use crate::{Account, Config, Endpoint, Fault, Prompt, Recording, Role, http};

const MOST_RETRIES: u32 = 2;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(10);
/// However large the context: more costs money, and distracts.
const LONGEST_PROMPT: usize = 24_000;
/// A model that is given no more than this is taken to be a small one.
const SMALL_CONTEXT: usize = 2048;
const LONGEST_QUOTE: usize = 300;

pub struct Models {
    endpoints: BTreeMap<Role, Endpoint>,
    budget: Budget,
    /// By the model's name.
    lessons: Mutex<HashMap<String, Lessons>>,
}

pub struct Question {
    /// The same in every run on the same failure, after the same replies.
    pub name: String,
    pub role: Role,
    pub prompt: Prompt,
    pub temperature: f64,
}

/// What a model's errors have shown, so that no later request repeats them.
#[derive(Clone, Default)]
struct Lessons {
    refused: Vec<Parameter>,
    context: Option<usize>,
    lasting: Option<Fault>,
}

impl Models {
    pub fn new(
        config: &Config,
        endpoints: &BTreeMap<Role, Endpoint>,
        deadline: Instant,
        account: &Account,
    ) -> Self {
        Self {
            endpoints: endpoints.clone(),
            budget: Budget::new(config, deadline, account),
            lessons: Mutex::default(),
        }
    }

    /// What [`Self::ask`] would send.
    pub fn show(&self, question: &Question) -> String {
        self.fit(question, self.endpoints.get(&question.role).map(|it| (it, it.context))).to_string()
    }

    /// A recorded reply, which costs what it cost then.
    pub fn replay(&self, question: &Question, recording: &Recording) -> Result<Reply, Fault> {
        let reply = recording.reply_to(&question.name, self.show(question))?;
        self.budget.call(0, 0)?.into_iter().for_each(|call| call.used(reply.usage));
        Ok(reply)
    }

    /// The question's role must have a model.
    pub fn ask(&self, question: &Question, cancel: &Cancel) -> Result<Reply, Fault> {
        let endpoint = &self.endpoints[&question.role];
        if endpoint.missing_key().is_some() {
            return Err(self.give_up(endpoint, &Trouble::Key, ""));
        }
        let mut retries = 0;
        loop {
            let Lessons { refused, context, lasting } = self.learn(endpoint, |_| {});
            lasting.map_or(Ok(()), Err)?;
            let context = context.unwrap_or(endpoint.context);
            let conversation = self.fit(question, Some((endpoint, context)));
            let call = self.call(conversation.tokens(), endpoint.output_within(context), cancel)?;
            let request = Request {
                endpoint,
                conversation: &conversation,
                temperature: question.temperature,
                context,
                max_output: call.output,
                refused: &refused,
            };
            let (trouble, said) =
                match timed(format_args!("{}", question.name), || self.send(&request, call, cancel))? {
                    Ok(reply) => return Ok(reply),
                    Err(trouble) => trouble,
                };
            let may_retry = match trouble {
                Trouble::Parameter(parameter) if !refused.contains(&parameter) => {
                    self.learn(endpoint, |lessons| lessons.refused.push(parameter));
                    continue;
                }
                Trouble::TooLong(limit) => {
                    let is_shorter = |context: &usize| {
                        self.fit(question, Some((endpoint, *context))).tokens() < conversation.tokens()
                            || (Some(*context) == limit
                                && endpoint.output_within(*context) < request.max_output)
                    };
                    let smaller =
                        limit.into_iter().chain([context.min(conversation.tokens())]).find(is_shorter);
                    self.learn(endpoint, |lessons| lessons.context = smaller.or(lessons.context));
                    smaller.is_some()
                }
                Trouble::Busy(_) | Trouble::Timeout | Trouble::Unreachable if retries < MOST_RETRIES => {
                    let backoff =
                        FIRST_PAUSE.mul_f64(f64::from(1 << retries) * (0.75 + fastrand::f64() / 4.0));
                    let pause = if let Trouble::Busy(Some(wait)) = trouble { wait } else { backoff };
                    pause < self.budget.time_left().min(LONGEST_PAUSE)
                        && sleep(pause, cancel).map(|()| true)?
                }
                _ => false,
            };
            retries += 1;
            if !may_retry || retries > MOST_RETRIES {
                return Err(self.give_up(endpoint, &trouble, &said));
            }
        }
    }

    /// The only way from a prompt to text, so that nothing is sent or shown unredacted.
    fn fit(&self, question: &Question, limit: Option<(&Endpoint, usize)>) -> Conversation {
        let room = limit.map(|(endpoint, context)| context - endpoint.output_within(context));
        let is_small = limit.is_some_and(|(endpoint, _)| endpoint.context <= SMALL_CONTEXT);
        let brief = is_small.then(|| question.prompt.for_a_small_model());
        let prompt = brief.as_ref().unwrap_or(&question.prompt);
        prompt.fit(room.unwrap_or(usize::MAX).min(LONGEST_PROMPT))
    }

    fn call(&self, input: usize, output: usize, cancel: &Cancel) -> Result<Call<'_>, Fault> {
        loop {
            cancel.check().map_err(|_| Fault::Cancelled)?;
            match self.budget.call(input, output)? {
                Some(call) => return Ok(call),
                None => sleep(POLL, cancel)?,
            }
        }
    }

    fn send(
        &self,
        request: &Request,
        call: Call,
        cancel: &Cancel,
    ) -> Result<Result<Reply, (Trouble, String)>, Fault> {
        let (endpoint, deadline) = (request.endpoint, self.budget.deadline);
        let Some(relay) = &endpoint.relay else { return self.post(request, call, cancel) };
        Ok(match relay.ask(&endpoint.name, request.conversation, deadline, cancel)? {
            Ok(text) => Ok(self.reply(request, call, Completion { text, ..Completion::default() })),
            Err(NoAnswer { why, lacks_consent: true }) => Err((Trouble::Declined, why)),
            Err(NoAnswer { why, .. }) => Err((Trouble::InTheEditor, why)),
        })
    }

    fn post(
        &self,
        request: &Request,
        call: Call,
        cancel: &Cancel,
    ) -> Result<Result<Reply, (Trouble, String)>, Fault> {
        let patience = Patience { until: self.budget.deadline, silence: request.endpoint.timeout };
        let (protocol, mut completion, mut written) = (request.protocol(), Completion::default(), 0);
        let outcome = http::post(&request.post(), patience, cancel, &mut |line| {
            completion.hear_a_line(protocol, line);
            let so_far = written.max(completion.text.len() + completion.thought);
            call.received(so_far - std::mem::replace(&mut written, so_far));
        });
        let response = match outcome {
            Ok(response) => response,
            Err(NoResponse::Unreachable(why)) => return Ok(Err((Trouble::Unreachable, why))),
            Err(why) => {
                call.abandoned(written);
                return match why {
                    NoResponse::Cancelled => Err(Fault::Cancelled),
                    NoResponse::Broken(why) => Ok(Err((Trouble::Busy(None), why))),
                    _ if self.budget.time_left().is_zero() => Err(Budget::out_of_time()),
                    _ => Ok(Err((Trouble::Timeout, String::new()))),
                };
            }
        };
        let body: Json = serde_json::from_str(&response.text).unwrap_or_default();
        if !body.is_null() {
            completion = Completion::of_a_body(protocol, &body);
        }
        if completion.error.is_some() || !completion.has_begun || !(200..300).contains(&response.status) {
            return Ok(Err(trouble_in(&response, completion.error.as_ref().unwrap_or(&body))));
        }
        if completion.ending.is_none() {
            call.abandoned(written);
            return Ok(Err((Trouble::Busy(None), "its stream broke off".into())));
        }
        Ok(Ok(self.reply(request, call, completion)))
    }

    fn reply(&self, request: &Request, call: Call, completion: Completion) -> Reply {
        let Completion { text, refusal, ending, mut usage, .. } = completion;
        if usage.input == 0 {
            usage = Usage {
                input: request.conversation.tokens(),
                cached: 0,
                output: tokens_in(&text),
                is_estimate: true,
            };
        }
        call.used(usage);
        let ending = match ending.unwrap_or_default() {
            _ if !refusal.is_empty() => Ending::Refused(self.quote(&refusal)),
            Ending::Refused(why) => Ending::Refused(self.quote(&why)),
            other => other,
        };
        let (author, asked) = (request.endpoint.name.clone(), request.conversation.to_string());
        Reply { text, ending, author, asked, usage }
    }

    fn give_up(&self, endpoint: &Endpoint, trouble: &Trouble, said: &str) -> Fault {
        let fault = Fault::Failed(trouble.explain(endpoint, &self.quote(said)));
        let lasting = trouble.is_lasting().then(|| fault.clone());
        self.learn(endpoint, |lessons| lessons.lasting = lessons.lasting.take().or(lasting))
            .lasting
            .unwrap_or(fault)
    }

    /// A server may repeat the key that it was sent.
    fn quote(&self, said: &str) -> String {
        let line = redact_by_looks(said).split_whitespace().collect::<Vec<_>>().join(" ");
        line.chars().take(LONGEST_QUOTE).collect()
    }

    fn learn(&self, endpoint: &Endpoint, note: impl FnOnce(&mut Lessons)) -> Lessons {
        let mut all = self.lessons.lock().unwrap_or_else(PoisonError::into_inner);
        let lessons = all.entry(endpoint.name.clone()).or_default();
        note(lessons);
        lessons.clone()
    }
}

fn sleep(time: Duration, cancel: &Cancel) -> Result<(), Fault> {
    let until = Instant::now() + time;
    while Instant::now() < until {
        cancel.check().map_err(|_| Fault::Cancelled)?;
        std::thread::sleep(POLL);
    }
    Ok(())
}
