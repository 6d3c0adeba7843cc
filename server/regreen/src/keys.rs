//! Questions that a person answers with one key.

use std::io::{IsTerminal, stdin};
use std::mem::MaybeUninit;

use libc::{STDIN_FILENO, termios};
use regreen_core::{Cancel, Result};

use crate::output::print;
use crate::text::{BOLD, paint};

pub const ESCAPE: char = '\u{1b}';

/// The terminal, while it passes on each key as it is pressed.
pub struct Keyboard {
    usual: Option<termios>,
}

pub fn confirm(question: &str, cancel: &Cancel) -> Result<bool> {
    Ok(Keyboard::take().ask(&format!("{question} [y/N]"), cancel)? == 'y')
}

impl Keyboard {
    /// Drops what was typed before, which cannot have been meant as an answer.
    pub fn take() -> Self {
        let mut usual = MaybeUninit::uninit();
        // SAFETY: `tcgetattr` has filled `usual` if it succeeds.
        let usual =
            unsafe { (libc::tcgetattr(STDIN_FILENO, usual.as_mut_ptr()) == 0).then(|| usual.assume_init()) };
        if let Some(mut modes) = usual {
            modes.c_lflag &= !(libc::ICANON | libc::ECHO);
            // A read gives up after a tenth of a second, since Ctrl-C only sets a flag.
            (modes.c_cc[libc::VMIN], modes.c_cc[libc::VTIME]) = (0, 1);
            set(&modes);
        }
        Self { usual }
    }

    /// Gives the key as a small letter.
    pub fn ask(&self, question: &str, cancel: &Cancel) -> Result<char> {
        print(&format!("{} ", paint(BOLD, question)));
        let key = self.next(cancel);
        print(&format!("{}\n", String::from_iter(key.iter().filter(|it| it.is_ascii_graphic()))));
        key
    }

    pub fn next(&self, cancel: &Cancel) -> Result<char> {
        loop {
            cancel.check()?;
            let mut key = 0_u8;
            // SAFETY: `key` has room for the one byte. A buffered read would keep later keys for the next question.
            match unsafe { libc::read(STDIN_FILENO, (&raw mut key).cast(), 1) } {
                1 => return Ok(char::from(key.to_ascii_lowercase())),
                _ if self.usual.is_none() || !stdin().is_terminal() => return Ok(ESCAPE),
                _ => {}
            }
        }
    }
}

impl Drop for Keyboard {
    fn drop(&mut self) {
        self.usual.iter().for_each(set);
    }
}

fn set(modes: &termios) {
    // SAFETY: `modes` is valid for the call.
    unsafe { libc::tcsetattr(STDIN_FILENO, libc::TCSAFLUSH, modes) };
}
