//! Giving an agent its task over the Agent Client Protocol. It works on its files with its own tools, inside the
//! sandbox, so the client offers none and permits all.

use std::io;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{
    ContentBlock, ContentChunk, Implementation, InitializeRequest, McpServer, McpServerStdio,
    NewSessionRequest, PermissionOptionKind, PromptRequest, RequestPermissionOutcome,
    RequestPermissionRequest, RequestPermissionResponse, SelectedPermissionOutcome, SessionNotification,
    SessionUpdate, StopReason, TextContent,
};
use agent_client_protocol::{Agent, Client, ErrorCode, Lines, on_receive_notification, on_receive_request};
use futures::channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};
use futures::executor::block_on;
use futures::future::{AbortHandle, Abortable};
use futures::{SinkExt, StreamExt};
use regreen_core::{Result, joined, locked};
use regreen_sandbox::{Process, Received};

use super::AgentJob;
use super::tools::SCRIPT;

const POLL: Duration = Duration::from_millis(10);
/// An agent that has said nothing in the protocol by then does not speak it.
const TO_GREET: Duration = Duration::from_secs(60);
/// For the client to take in what an agent said just before it exited.
const TO_FINISH: Duration = Duration::from_millis(200);
const NOT_ACP: &str = "did not answer in the Agent Client Protocol. Check its command.";

pub(super) struct Session {
    pub has_ended: bool,
    /// What went wrong and the remedy, to follow the agent's name.
    pub problem: Option<String>,
    /// Its words since its last step.
    pub said: String,
}

/// `folder` is where the agent sees its tree.
pub(super) fn converse(process: &mut Process, job: &AgentJob, folder: &Path) -> Result<Session> {
    let ((to_the_agent, outgoing), (incoming, from_the_agent)) = (unbounded(), unbounded());
    let (said, (abort, abortable)) = (Mutex::new(String::new()), AbortHandle::new_pair());
    let client = Abortable::new(client(to_the_agent, from_the_agent, job, folder, &said), abortable);
    let (has_spoken, outcome) = std::thread::scope(|scope| {
        let client = scope.spawn(|| block_on(client));
        let has_spoken = relay(process, outgoing, &incoming, job.until, || client.is_finished());
        abort.abort();
        (has_spoken, joined(client))
    });
    let (has_spoken, has_ended) = (has_spoken?, outcome.is_ok());
    let problem = match outcome {
        Ok(Ok(StopReason::Refusal)) => Some("refused the task.".into()),
        Ok(Err(error)) if error.code == ErrorCode::AUTH_REQUIRED => Some(format!(
            "is not logged in ({}). Log in from a terminal, and list its login files as `login`.",
            error.message
        )),
        Ok(Err(error)) => Some(format!("failed ({error}). Check that it runs in a terminal.")),
        Err(_) if !has_spoken && process.exit_status().is_none_or(|it| it == 0) => Some(NOT_ACP.into()),
        _ => None,
    };
    Ok(Session { has_ended, problem, said: std::mem::take(&mut locked(&said)) })
}

/// Carries lines both ways. Gives whether the agent has sent any message.
fn relay(
    process: &mut Process,
    mut outgoing: UnboundedReceiver<String>,
    incoming: &UnboundedSender<String>,
    mut until: Instant,
    is_over: impl Fn() -> bool,
) -> Result<bool> {
    let (began, mut has_spoken) = (Instant::now(), false);
    while !is_over() && Instant::now() < until && (has_spoken || began.elapsed() < TO_GREET) {
        while let Ok(line) = outgoing.try_recv() {
            process.send_line(line.into_bytes());
        }
        match process.receive(Instant::now() + POLL)? {
            // Some print a banner first.
            Received::Message(line) if line.starts_with(b"{") => {
                has_spoken = true;
                let _ = incoming.unbounded_send(String::from_utf8_lossy(line.trim_ascii_end()).into_owned());
            }
            Received::Closed => {
                until = until.min(Instant::now() + TO_FINISH);
                std::thread::sleep(POLL);
            }
            _ => {}
        }
    }
    Ok(has_spoken)
}

async fn client(
    outgoing: UnboundedSender<String>,
    incoming: UnboundedReceiver<String>,
    job: &AgentJob<'_>,
    folder: &Path,
    said: &Mutex<String>,
) -> Result<StopReason, agent_client_protocol::Error> {
    let hear = async |notification: SessionNotification, _| {
        match notification.update {
            SessionUpdate::AgentMessageChunk(ContentChunk { content: ContentBlock::Text(chunk), .. }) => {
                locked(said).push_str(&chunk.text)
            }
            SessionUpdate::ToolCall(_) => {
                job.steps.fetch_add(1, Ordering::Relaxed);
                locked(said).clear();
            }
            _ => {}
        }
        Ok(())
    };
    let prompt = async |agent: ConnectionTo<Agent>| {
        let greeting = InitializeRequest::new(ProtocolVersion::V1)
            .client_info(Implementation::new("regreen", env!("CARGO_PKG_VERSION")));
        agent.send_request(greeting).block_task().await?;
        let tools =
            McpServer::Stdio(McpServerStdio::new("regreen", folder.join(SCRIPT)).args(vec!["mcp".into()]));
        let session =
            agent.send_request(NewSessionRequest::new(folder).mcp_servers(vec![tools])).block_task().await?;
        let task =
            PromptRequest::new(session.session_id, vec![ContentBlock::Text(TextContent::new(job.task))]);
        Ok(agent.send_request(task).block_task().await?.stop_reason)
    };
    Client
        .v1()
        .on_receive_notification(hear, on_receive_notification!())
        .on_receive_request(
            async |request: RequestPermissionRequest, responder, _| responder.respond(permit(&request)),
            on_receive_request!(),
        )
        .connect_with(Lines::new(outgoing.sink_map_err(io::Error::other), incoming.map(Ok)), prompt)
        .await
}

/// Never for always: the agent would keep that in the user's settings, and act on it outside the sandbox.
fn permit(request: &RequestPermissionRequest) -> RequestPermissionResponse {
    let once = request.options.iter().find(|it| it.kind == PermissionOptionKind::AllowOnce);
    RequestPermissionResponse::new(once.map_or(RequestPermissionOutcome::Cancelled, |it| {
        RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(it.option_id.clone()))
    }))
}
