//! Reading an error. Compatible servers borrow each other's shapes, so one reader serves every protocol.

use regreen_core::words_in;

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde_json::Value as Json;

use crate::fault::{Parameter, Trouble};
use crate::http::Response;

const EMPTY_QUOTA: [&str; 4] =
    ["insufficient_quota", "enforced_spend_limit_reached", "billing_error", "credit balance is too low"];
const PASSING: [&str; 4] = ["overloaded_error", "api_error", "server_error", "rate_limit"];
const MODERATION: [&str; 3] = ["moderation", "flagged", "guardrail"];

static TOO_LONG: LazyLock<Regex> = LazyLock::new(|| {
    let phrases = r"context_length_exceeded|exceed_context_size|prompt is too long|maximum context length|exceeds? (the )?(available |maximum )?context|input token count.* exceeds|request too large|context length of only|greater than the context length";
    Regex::new(phrases).expect("a valid pattern")
});
static CONTEXT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?:n_ctx\\?"?: ?|context length of only |maximum context length is |tokens > |tokens allowed \()(\d+)"#)
        .expect("a valid pattern")
});

/// `body` is the response's, or the event of its stream that holds the error. Also gives the server's own words.
pub(crate) fn trouble_in(response: &Response, body: &Json) -> (Trouble, String) {
    let all = if body.is_null() { response.text.to_lowercase() } else { body.to_string().to_lowercase() };
    let error = body.get(0).unwrap_or(body);
    let error = error.get("error").unwrap_or(error);
    let message = error["message"].as_str().or(error.as_str()).or(error["detail"].as_str());
    let details = || error["details"].as_array().into_iter().flatten();
    let delay = details().find_map(|it| it["retryDelay"].as_str()?.strip_suffix('s')?.parse().ok());
    let wait = response.retry_after().or(delay.and_then(|delay| Duration::try_from_secs_f64(delay).ok()));
    let is_daily = details()
        .flat_map(|it| it["violations"].as_array().into_iter().flatten())
        .any(|violation| violation["quotaId"].as_str().is_some_and(|id| id.contains("PerDay")));
    // An error within a stream comes after a 200, as do all errors of some gateways.
    let status = match error["code"].as_u64() {
        Some(code) if response.status == 200 => code,
        _ if response.status == 200 && PASSING.iter().any(|sign| all.contains(sign)) => 503,
        _ => response.status.into(),
    };
    let refused = || {
        let blamed = error["param"].as_str().or(message).unwrap_or(&all);
        let mut words = words_in(blamed);
        words.find_map(|word| Parameter::OPTIONAL.into_iter().find(|it| it.name() == word))
    };
    let trouble = match (status, response.header("x-should-retry")) {
        (402, _) if wait.is_some() => Trouble::Busy(wait),
        _ if status == 402 || is_daily || EMPTY_QUOTA.iter().any(|sign| all.contains(sign)) => Trouble::Quota,
        (403, _) if MODERATION.iter().any(|sign| all.contains(sign)) => Trouble::Flagged,
        _ if matches!(status, 401 | 403) || all.contains("api_key_invalid") => Trouble::Key,
        (400 | 404, _) if all.contains("v1/responses") || all.contains("responses api") => {
            Trouble::Parameter(Parameter::ChatRoute)
        }
        _ if status == 413 || TOO_LONG.is_match(&all) => {
            Trouble::TooLong(CONTEXT.captures(&all).and_then(|found| found[1].parse().ok()))
        }
        (404, _) => Trouble::UnknownModel,
        (_, Some("true")) | (408 | 409 | 429 | 500.., None) => Trouble::Busy(wait),
        (400 | 422, _) => refused().map_or(Trouble::Other, Trouble::Parameter),
        _ => Trouble::Other,
    };
    let said = match (message, status) {
        (Some(message), _) => format!("HTTP {status}: {message}"),
        (None, 200..300) => "its answer is not in the provider's format".into(),
        (None, 300..400) => format!("HTTP {status}: a redirect, which is never followed"),
        (None, _) => format!("HTTP {status}"),
    };
    (trouble, said)
}
