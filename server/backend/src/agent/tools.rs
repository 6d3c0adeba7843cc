//! An agent's way to regreen's tests, gates and graph. A script in its tree starts regreen, which passes each call
//! out of the sandbox to the repair, on a port of this machine.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use regreen_core::Cancel;
use serde::{Deserialize, Serialize};

pub(super) const SCRIPT: &str = ".regreen-agent";
/// The port and the password, with a colon between them.
const ADDRESS: &str = "REGREEN_AGENT_TOOLS";
const LONGEST_CALL: u64 = 4096;
const POLL: Duration = Duration::from_millis(10);
const TO_SEND: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum AgentTool {
    /// Runs the targets with the agent's changes.
    Test,
    Gate,
    LookUp(String),
    Uses(String),
}

/// The error is for the agent to read too.
type Answer = Result<String, String>;

pub(super) struct ToolServer {
    listener: TcpListener,
    /// Other users of the machine can reach the port.
    password: String,
}

impl AgentTool {
    /// From inside an agent's sandbox.
    pub fn call(&self) -> Answer {
        let address = std::env::var(ADDRESS).unwrap_or_default();
        let (port, password) = address
            .split_once(':')
            .ok_or("This is for an agent that `regreen repair --agent` has started.")?;
        let ask = || -> io::Result<Answer> {
            let mut stream = TcpStream::connect(format!("{}:{port}", Ipv4Addr::LOCALHOST))?;
            writeln!(stream, "{}", serde_json::json!((password, self)))?;
            Ok(serde_json::from_reader(BufReader::new(stream))?)
        };
        ask().map_err(|error| format!("The repair does not answer: {error}."))?
    }
}

impl ToolServer {
    /// Writes the script into `tree`. `program` is regreen's own.
    pub fn open(tree: &Path, program: &Path) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let (port, password) = (listener.local_addr()?.port(), uuid::Uuid::new_v4().to_string());
        let program = shlex::try_quote(&program.to_string_lossy()).map_err(io::Error::other)?.into_owned();
        let mut script =
            std::fs::File::options().write(true).create_new(true).mode(0o700).open(tree.join(SCRIPT))?;
        writeln!(script, "#!/bin/sh\n{ADDRESS}={port}:{password} exec {program} agent-tool \"$@\"")?;
        Ok(Self { listener, password })
    }

    /// One call after another, until `done` is cancelled.
    pub fn serve(&self, answer: impl Fn(AgentTool) -> Answer, done: &Cancel) {
        while !done.is_cancelled() {
            match self.listener.accept() {
                // A caller that has gone, or is none of ours, needs no answer.
                Ok((stream, _)) => drop(self.answer(&stream, &answer)),
                Err(_) => std::thread::sleep(POLL),
            }
        }
    }

    fn answer(&self, mut stream: &TcpStream, answer: impl Fn(AgentTool) -> Answer) -> io::Result<()> {
        stream.set_nonblocking(false)?;
        stream.set_read_timeout(Some(TO_SEND))?;
        stream.set_write_timeout(Some(TO_SEND))?;
        let mut line = String::new();
        BufReader::new(stream.take(LONGEST_CALL)).read_line(&mut line)?;
        let (password, tool): (String, AgentTool) = serde_json::from_str(&line)?;
        if password == self.password {
            stream.write_all(&serde_json::to_vec(&answer(tool))?)?;
        }
        Ok(())
    }
}
