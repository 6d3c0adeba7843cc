//! Child processes: each in a group of its own, which never outlives its handle or regreen.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use regreen_core::{Cancel, Error, Result};
use serde::Serialize;

const CHANNEL: i32 = 3;
const POLL: Duration = Duration::from_millis(10);
const KEPT_OUTPUT: usize = 16 << 10;
const MOST_OUTPUT: usize = 256 << 20;
const LONGEST_MESSAGE: usize = 128 << 20;

pub struct Process {
    child: Child,
    /// Kills the group when its input closes, which the kernel does however regreen ends.
    watchdog: Child,
    channel: BufReader<UnixStream>,
    partial: Vec<u8>,
    output: Arc<Mutex<Output>>,
    drain: JoinHandle<()>,
    cancel: Cancel,
}

pub enum Received {
    Message(Vec<u8>),
    TimedOut,
    Closed,
}

#[derive(Default)]
struct Output {
    tail: VecDeque<u8>,
    total: usize,
}

impl Process {
    pub fn start(mut command: Command, cancel: &Cancel) -> Result<Self> {
        cancel.check()?;
        let program = PathBuf::from(command.get_program());
        let mut start = || -> io::Result<Self> {
            let (ours, theirs) = UnixStream::pair()?;
            ours.set_read_timeout(Some(POLL))?;
            ours.set_write_timeout(Some(POLL))?;
            let (reader, writer) = io::pipe()?;
            command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
            // SAFETY: the closure makes only system calls, which are safe between fork and exec.
            unsafe { command.pre_exec(move || detach_with_channel(theirs.as_raw_fd())) };
            let mut child = command.spawn()?;
            let watchdog = watchdog_for(child.id()).inspect_err(|_| end(&mut child))?;
            let output = Arc::<Mutex<Output>>::default();
            let drain = std::thread::spawn({
                let output = Arc::clone(&output);
                move || drain(reader, &output)
            });
            let channel = BufReader::with_capacity(1 << 16, ours);
            Ok(Self { child, watchdog, channel, partial: Vec::new(), output, drain, cancel: cancel.clone() })
        };
        start().map_err(Error::io("start", &program))
    }

    pub fn obeying(mut self, cancel: &Cancel) -> Self {
        self.cancel = cancel.clone();
        self
    }

    /// A failure to send shows in the next `receive`, as the end of the process.
    pub fn send(&mut self, message: &impl Serialize) {
        self.send_line(serde_json::to_vec(message).expect("messages are plain data"));
    }

    pub fn send_line(&mut self, mut line: Vec<u8>) {
        line.push(b'\n');
        let mut rest = &line[..];
        while !rest.is_empty() {
            match self.channel.get_ref().write(rest) {
                Ok(written) => rest = &rest[written..],
                Err(error) if is_pause(&error) && !self.cancel.is_cancelled() && !self.has_exited() => {}
                Err(_) => return,
            }
        }
    }

    pub fn receive(&mut self, until: Instant) -> Result<Received> {
        loop {
            self.cancel.check()?;
            let room = LONGEST_MESSAGE.saturating_sub(self.partial.len()) as u64;
            match self.channel.by_ref().take(room).read_until(b'\n', &mut self.partial) {
                Ok(_) if self.partial.ends_with(b"\n") => {
                    return Ok(Received::Message(std::mem::take(&mut self.partial)));
                }
                Err(error) if is_pause(&error) && !self.has_exited() && !self.has_flooded() => {}
                // It may have said its last just before it exited.
                Err(_) if self.channel.fill_buf().is_ok_and(|unread| !unread.is_empty()) => {}
                _ => return Ok(Received::Closed),
            }
            if Instant::now() >= until {
                return Ok(Received::TimedOut);
            }
        }
    }

    /// What has come since the last message.
    pub fn unfinished_line(&self) -> &[u8] {
        &self.partial
    }

    /// Asks the runner to give up on the current test.
    pub fn interrupt(&self) {
        signal_group(&self.child, libc::SIGURG);
    }

    pub fn has_printed(&self, words: &str) -> bool {
        String::from_utf8_lossy(lock(&self.output).tail.make_contiguous()).contains(words)
    }

    pub fn has_flooded(&self) -> bool {
        lock(&self.output).total > MOST_OUTPUT
    }

    /// Ends the process, and gives the last that it printed.
    pub fn last_words(&self) -> String {
        signal_group(&self.child, libc::SIGKILL);
        let until = Instant::now() + Duration::from_millis(200);
        while !self.drain.is_finished() && Instant::now() < until {
            std::thread::sleep(Duration::from_micros(200));
        }
        String::from_utf8_lossy(lock(&self.output).tail.make_contiguous()).into_owned()
    }

    pub fn wait(&mut self, until: Instant) -> Result<()> {
        while let Received::Message(_) = self.receive(until)? {}
        // A program may close the channel long before it is done.
        while !self.has_exited() && !self.has_flooded() && Instant::now() < until {
            self.cancel.check()?;
            std::thread::sleep(Duration::from_micros(200));
        }
        Ok(())
    }

    fn has_exited(&self) -> bool {
        self.exit_status().is_some()
    }

    /// Leaves the child unreaped, so that its id stays ours until the group is killed.
    pub fn exit_status(&self) -> Option<i32> {
        // SAFETY: a zeroed `siginfo_t` is valid, and `waitid` only writes to it.
        unsafe {
            let mut info: libc::siginfo_t = std::mem::zeroed();
            let options = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
            let failed = libc::waitid(libc::P_PID, self.child.id(), &mut info, options) != 0;
            if failed { Some(-1) } else { (info.si_pid() != 0).then(|| info.si_status()) }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        signal_group(&self.child, libc::SIGKILL);
        // The watchdog goes before the child is reaped, or it could later kill a stranger with that id.
        let _ = self.watchdog.kill();
        let _ = self.watchdog.wait();
        let _ = self.child.wait();
    }
}

/// Runs a short helper command to its end, and gives the last that it printed on either stream.
pub fn output_of(command: Command, patience: Duration, cancel: &Cancel) -> Result<String> {
    let mut process = Process::start(command, cancel)?;
    process.wait(Instant::now() + patience)?;
    Ok(process.last_words())
}

pub fn time_to_succeed(command: Command, patience: Duration, cancel: &Cancel) -> Result<Option<Duration>> {
    let began = Instant::now();
    let mut process = Process::start(command, cancel)?;
    process.wait(began + patience)?;
    Ok((process.exit_status() == Some(0)).then(|| began.elapsed()))
}

fn detach_with_channel(channel: i32) -> io::Result<()> {
    // SAFETY: plain system calls on descriptors that this process owns.
    let failed = unsafe {
        libc::setsid() < 0 || libc::dup2(channel, CHANNEL) < 0 || libc::fcntl(CHANNEL, libc::F_SETFD, 0) < 0
    };
    if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn watchdog_for(group: u32) -> io::Result<Child> {
    Command::new("/bin/sh")
        .args(["-c", "read _; kill -s KILL -- \"-$0\"", &group.to_string()])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()
}

fn signal_group(leader: &Child, signal: i32) {
    // SAFETY: the leader is not yet reaped, so the group's id cannot belong to anyone else.
    unsafe { libc::killpg(leader.id() as i32, signal) };
}

fn end(child: &mut Child) {
    signal_group(child, libc::SIGKILL);
    let _ = child.wait();
}

fn drain(mut reader: io::PipeReader, output: &Mutex<Output>) {
    let mut chunk = [0; 8 << 10];
    while let Ok(count @ 1..) = reader.read(&mut chunk) {
        let mut output = lock(output);
        output.total += count;
        output.tail.extend(&chunk[..count]);
        let excess = output.tail.len().saturating_sub(KEPT_OUTPUT);
        output.tail.drain(..excess);
    }
}

fn lock(output: &Mutex<Output>) -> MutexGuard<'_, Output> {
    output.lock().unwrap_or_else(PoisonError::into_inner)
}

fn is_pause(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted)
}
