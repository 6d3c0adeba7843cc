//! Making way for the editor. Linux may share the cores among sessions first, and then a process's own niceness
//! counts only inside its session.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// A ninth of the usual weight. With a third, the editor still waits for the scheduler's next tick.
const SESSION_NICENESS: &[u8] = b"10";
/// The kernel takes one such change in this time from all unprivileged users together.
const PAUSE: Duration = Duration::from_millis(100);
const MOST_TRIES: usize = 100;

static HAS_AN_EDITOR: AtomicBool = AtomicBool::new(false);

/// For all that is started from now on. A command, for which its user waits, keeps its share beside a build.
pub fn make_way_for_the_editor() {
    HAS_AN_EDITOR.store(true, Ordering::Relaxed);
}

/// `leader` must have started a session of its own, and not be reaped yet. Does nothing on other systems.
pub(crate) fn lower_session(leader: u32) {
    if !HAS_AN_EDITOR.load(Ordering::Relaxed) {
        return;
    }
    // An open file stays with that process, even if its id is used again.
    let Ok(mut file) = File::options().write(true).open(format!("/proc/{leader}/autogroup")) else { return };
    let mut is_too_soon =
        move || file.write(SESSION_NICENESS).is_err_and(|it| it.kind() == ErrorKind::WouldBlock);
    if is_too_soon() {
        std::thread::spawn(move || {
            for _ in 0..MOST_TRIES {
                std::thread::sleep(PAUSE);
                if !is_too_soon() {
                    break;
                }
            }
        });
    }
}
