//! One POST, whose answer is read as it comes, and which can be cancelled at any moment.

use std::cell::Cell;
use std::error::Error;
use std::time::{Duration, Instant, SystemTime};

use regreen_core::Cancel;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Client, Url, redirect};
use serde_json::Value as Json;

const TO_CONNECT: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(10);
/// A stream spends some hundred bytes on each token.
const LARGEST_BODY: usize = 32 << 20;
/// Before each further try at a service.
const PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];

pub(crate) struct Post {
    pub url: Url,
    pub headers: Vec<(&'static str, String)>,
    pub body: Json,
}

pub(crate) struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

#[derive(Clone, Copy)]
pub(crate) struct Patience {
    pub until: Instant,
    /// How long the server may send nothing.
    pub silence: Option<Duration>,
}

pub(crate) enum NoResponse {
    Cancelled,
    TimedOut,
    Unreachable(String),
    /// The connection broke, or what came was not acceptable.
    Broken(String),
}

/// For a service that takes no key. The error says what went wrong, in a few words.
pub fn post_json(url: &str, body: Json, until: Instant, cancel: &Cancel) -> Result<Json, String> {
    let url = Url::parse(url).map_err(|error| format!("{url} is no address: {error}"))?;
    let (request, patience) = (Post { url, headers: Vec::new(), body }, Patience { until, silence: None });
    let mut outcome = post(&request, patience, cancel, &mut |_| {});
    for pause in PAUSES {
        let is_passing = match &outcome {
            Ok(response) => matches!(response.status, 408 | 429 | 500..),
            Err(why) => matches!(why, NoResponse::Broken(_)),
        };
        if is_passing && Instant::now() + pause < until {
            std::thread::sleep(pause);
            outcome = post(&request, patience, cancel, &mut |_| {});
        }
    }
    match outcome {
        Ok(Response { status: 200, text, .. }) => {
            serde_json::from_str(&text).map_err(|_| "its answer is not JSON".into())
        }
        Ok(Response { status, .. }) => Err(format!("it answered with status {status}")),
        Err(NoResponse::Unreachable(why) | NoResponse::Broken(why)) => Err(why),
        Err(NoResponse::Cancelled | NoResponse::TimedOut) => Err("it did not answer in time".into()),
    }
}

/// `hear` is given each line of the body as soon as it is whole.
pub(crate) fn post(
    post: &Post,
    patience: Patience,
    cancel: &Cancel,
    hear: &mut dyn FnMut(&str),
) -> Result<Response, NoResponse> {
    let last_heard = Cell::new(Instant::now());
    let is_late = || {
        Instant::now() >= patience.until
            || patience.silence.is_some_and(|it| last_heard.get().elapsed() >= it)
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| NoResponse::Broken(error.to_string()))?;
    let stopped = async {
        while !cancel.is_cancelled() && !is_late() {
            tokio::time::sleep(POLL).await;
        }
        if cancel.is_cancelled() { NoResponse::Cancelled } else { NoResponse::TimedOut }
    };
    let outcome = runtime.block_on(async {
        tokio::select! {
            biased;
            why = stopped => Err(why),
            outcome = send(post, &last_heard, hear) => outcome,
        }
    });
    // A name lookup cannot be interrupted, and must not be waited for.
    runtime.shutdown_background();
    outcome
}

async fn send(
    post: &Post,
    last_heard: &Cell<Instant>,
    hear: &mut dyn FnMut(&str),
) -> Result<Response, NoResponse> {
    // A redirect would take the key and the code to a server that the user never chose.
    let mut client = Client::builder().redirect(redirect::Policy::none()).connect_timeout(TO_CONNECT);
    if is_loopback(&post.url) {
        client = client.no_proxy();
    }
    if post.url.scheme() == "http" {
        // Without this, a machine with no certificates could not reach a local server.
        client = client.tls_certs_only([]);
    }
    let client = client.user_agent(concat!("regreen/", env!("CARGO_PKG_VERSION"))).build().map_err(failed)?;
    let mut request = client.post(post.url.clone()).header(CONTENT_TYPE, "application/json");
    for (name, value) in &post.headers {
        let mut value = HeaderValue::from_str(value)
            .map_err(|_| NoResponse::Unreachable("the key holds a character that no key has".into()))?;
        value.set_sensitive(true);
        request = request.header(*name, value);
    }
    let mut response = request.body(post.body.to_string()).send().await.map_err(failed)?;
    let (mut body, mut heard) = (Vec::new(), 0);
    while let Some(chunk) = response.chunk().await.map_err(failed)? {
        last_heard.set(Instant::now());
        let end_of_lines = chunk.iter().rposition(|byte| *byte == b'\n').map(|at| body.len() + at + 1);
        body.extend_from_slice(&chunk);
        if let Some(end) = end_of_lines {
            String::from_utf8_lossy(&body[heard..end]).lines().for_each(&mut *hear);
            heard = end;
        }
        if body.len() > LARGEST_BODY {
            return Err(NoResponse::Broken(format!("its answer is over {} MB", LARGEST_BODY >> 20)));
        }
    }
    hear(&String::from_utf8_lossy(&body[heard..]));
    let text = String::from_utf8_lossy(&body).into_owned();
    Ok(Response { status: response.status().as_u16(), headers: response.headers().clone(), text })
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost"
        || host.parse::<std::net::IpAddr>().is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified())
}

fn failed(error: reqwest::Error) -> NoResponse {
    let is_unreachable = error.is_connect() || error.is_builder();
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    let cause = causes.last().map(ToString::to_string).unwrap_or_default();
    if is_unreachable { NoResponse::Unreachable(cause) } else { NoResponse::Broken(cause) }
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// How long the headers ask to wait.
    pub fn retry_after(&self) -> Option<Duration> {
        let number = |name: &str, unit: f64| {
            Duration::try_from_secs_f64(self.header(name)?.parse::<f64>().ok()? * unit).ok()
        };
        let date = || httpdate::parse_http_date(self.header("retry-after")?).ok();
        let until = |date: SystemTime| date.duration_since(SystemTime::now()).unwrap_or_default();
        number("retry-after-ms", 0.001).or_else(|| number("retry-after", 1.0)).or_else(|| date().map(until))
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn a_service_is_asked_again_after_a_passing_error() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for status in [503, 200] {
                let (mut stream, _) = listener.accept().unwrap();
                BufReader::new(&stream).read_until(b'}', &mut Vec::new()).unwrap();
                write!(stream, "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: 1\r\n\r\n7")
                    .unwrap();
            }
        });
        let until = Instant::now() + Duration::from_secs(60);
        assert_eq!(post_json(&url, serde_json::json!({}), until, &Cancel::default()), Ok(7.into()));
    }
}
