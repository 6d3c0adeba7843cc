//! The one budget of a repair. Every request draws on it, retries too, and nothing refills it.

use regreen_core::config_file;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::conversation::BYTES_PER_TOKEN;
use crate::{Config, Fault};

/// A reply with less room is not worth asking for.
const LEAST_OUTPUT: usize = 128;

pub(crate) struct Budget {
    calls: usize,
    tokens: usize,
    pub deadline: Instant,
    account: Account,
}

/// What one repair has spent, at whichever stage it asks.
#[derive(Clone, Default)]
pub struct Account(Arc<Mutex<Ledger>>);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spent {
    pub calls: usize,
    pub input_tokens: usize,
    /// Those of the input that the provider had cached, and charges less for.
    pub cached_tokens: usize,
    pub output_tokens: usize,
    /// Some tokens were counted from the length of the text, since no server reported them.
    pub is_estimate: bool,
}

#[derive(Default)]
struct Ledger {
    spent: Spent,
    /// The most that the requests under way may use.
    promised: usize,
    /// The bytes of text and thinking that have arrived, of unfinished replies too.
    streamed: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usage {
    pub input: usize,
    pub cached: usize,
    pub output: usize,
    pub is_estimate: bool,
}

/// Leave for one request. What it promised is free again once it is dropped.
pub(crate) struct Call<'b> {
    budget: &'b Budget,
    input: usize,
    /// The most tokens that the reply may have.
    pub output: usize,
}

impl Budget {
    pub fn new(config: &Config, deadline: Instant, account: &Account) -> Self {
        let (calls, tokens) = (config.max_calls.get(), config.max_tokens.get());
        Self { calls, tokens, deadline, account: account.clone() }
    }

    /// `None` while other requests hold the tokens that this one needs.
    pub fn call(&self, input: usize, output: usize) -> Result<Option<Call<'_>>, Fault> {
        let mut ledger = self.ledger();
        let used_up = |what: String, key: &str| {
            let file = config_file();
            Err(Fault::OutOfBudget(format!(
                "The repair's {what} are used up. Raise `{key}` in {}.",
                file.display()
            )))
        };
        if self.time_left().is_zero() {
            return Err(Self::out_of_time());
        }
        if ledger.spent.calls >= self.calls {
            return used_up(format!("{} model calls", self.calls), "max-calls");
        }
        let taken = ledger.spent.input_tokens + ledger.spent.output_tokens + ledger.promised + input;
        let room = self.tokens.saturating_sub(taken).min(output);
        if room < output && ledger.promised > 0 {
            return Ok(None);
        }
        if room < LEAST_OUTPUT.min(output) {
            return used_up(format!("{} tokens", self.tokens), "max-tokens");
        }
        ledger.spent.calls += 1;
        ledger.promised += input + room;
        Ok(Some(Call { budget: self, input, output: room }))
    }

    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    pub fn out_of_time() -> Fault {
        Fault::OutOfBudget("The time was up before the model had answered. Raise --budget.".into())
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.account.ledger()
    }
}

impl Account {
    pub fn spent(&self) -> Spent {
        self.ledger().spent
    }

    /// About how many tokens the models have written so far.
    pub fn written(&self) -> usize {
        self.ledger().streamed / BYTES_PER_TOKEN
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Call<'_> {
    pub fn received(&self, bytes: usize) {
        self.budget.ledger().streamed += bytes;
    }

    pub fn used(self, usage: Usage) {
        let spent = &mut self.budget.ledger().spent;
        spent.input_tokens = spent.input_tokens.saturating_add(usage.input);
        spent.output_tokens = spent.output_tokens.saturating_add(usage.output);
        spent.cached_tokens = spent.cached_tokens.saturating_add(usage.cached);
        spent.is_estimate |= usage.is_estimate;
    }

    /// The server has read the prompt and written so many bytes, and may charge for both.
    pub fn abandoned(self, written: usize) {
        let usage =
            Usage { input: self.input, cached: 0, output: written / BYTES_PER_TOKEN, is_estimate: true };
        self.used(usage);
    }
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        self.budget.ledger().promised -= self.input + self.output;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn budget(calls: usize, tokens: usize) -> Budget {
        Budget {
            calls,
            tokens,
            deadline: Instant::now() + Duration::from_secs(3600),
            account: Account::default(),
        }
    }

    #[test]
    fn requests_under_way_cannot_overdraw_it_together() {
        let budget = budget(9, 1000);
        let first = budget.call(300, 400).unwrap().unwrap();
        assert!(budget.call(300, 400).unwrap().is_none());
        first.used(Usage { input: 300, cached: 50, output: 100, is_estimate: false });
        let second = budget.call(300, 400).unwrap().unwrap();
        assert_eq!(second.output, 300);
        second.abandoned(0);
        assert!(matches!(budget.call(300, 400), Err(Fault::OutOfBudget(why)) if why.contains("max-tokens")));
        assert_eq!(
            budget.account.spent(),
            Spent { calls: 2, input_tokens: 600, cached_tokens: 50, output_tokens: 100, is_estimate: true }
        );
    }

    #[test]
    fn a_failed_request_is_still_a_call() {
        let budget = budget(1, 1000);
        drop(budget.call(1, 1));
        assert!(matches!(budget.call(1, 1), Err(Fault::OutOfBudget(why)) if why.contains("max-calls")));
    }
}
