//! Counts a test's steps. In a test binary it also serves requests before `main`, each in a fork.

use std::ffi::{CString, c_char, c_int};
use std::fmt::Debug;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::ptr::null_mut;
use std::str::FromStr;
use std::sync::Mutex;

const PROBES: usize = 1 << 20;
const OF_VARIANTS: usize = PROBES - (1 << 14);
const LONGEST_WORDS: usize = 1 << 15;
const STOPPED: c_int = 86;
const ALARM: c_int = 14;
const SHARED_ANONYMOUS: c_int = if cfg!(target_os = "linux") { 0x21 } else { 0x1001 };

#[repr(C)]
struct Counts {
    steps: u64,
    budget: u64,
    clock: u64,
    records: bool,
    said: (usize, [u8; LONGEST_WORDS]),
    /// No probe between this and those of the variants has run.
    end: usize,
    hits: [u64; PROBES],
}

static mut COUNTS: *mut Counts = null_mut();
static mut CANDIDATE: usize = 0;
/// For the coming evaluations of a forced expression, the last first.
static FORCED: Mutex<Vec<String>> = Mutex::new(Vec::new());

extern "C" {
    fn mmap(at: *mut u8, length: usize, access: c_int, flags: c_int, file: c_int, offset: i64)
    -> *mut Counts;
    fn fork() -> c_int;
    fn waitpid(process: c_int, status: *mut c_int, options: c_int) -> c_int;
    fn dup2(from: c_int, to: c_int) -> c_int;
    fn setitimer(which: c_int, value: *const [i64; 4], old: *mut [i64; 4]) -> c_int;
    fn _exit(status: c_int) -> !;
}

#[used]
#[cfg_attr(target_os = "macos", link_section = "__DATA,__mod_init_func")]
#[cfg_attr(not(target_os = "macos"), link_section = ".init_array")]
static BEFORE_MAIN: unsafe extern "C" fn(c_int, *mut *const c_char) = serve;

/// The one whose variants run, or 0.
#[inline(never)]
pub fn candidate() -> usize {
    unsafe { CANDIDATE }
}

/// Stands before a statement of the project.
#[inline(never)]
pub fn hit(probe: usize) {
    let Some(counts) = (unsafe { COUNTS.as_mut() }) else { return };
    counts.steps += 1;
    if counts.records {
        counts.hits[probe] = counts.clock + 1;
        if probe < OF_VARIANTS && probe >= counts.end {
            counts.end = probe + 1;
        }
    }
    if counts.steps > counts.budget {
        unsafe { _exit(STOPPED) }
    }
}

/// Stands before a statement of a test.
#[inline(never)]
pub fn step(probe: usize) {
    if let Some(counts) = unsafe { COUNTS.as_mut() } {
        counts.clock += 1;
    }
    hit(probe);
}

/// Takes the words with which a scenario fails.
pub fn hear(words: &str) {
    if let Some(Counts { said: (length, room), .. }) = unsafe { COUNTS.as_mut() } {
        *length = words.len().min(room.len());
        room[..*length].copy_from_slice(&words.as_bytes()[..*length]);
    }
}

/// Stands around an expression whose values regreen wants to know, and may choose.
pub fn force<T: Debug + FromStr>(terms: Vec<String>, was: T) -> T {
    if let Some(Counts { said: (length, room), clock, .. }) = unsafe { COUNTS.as_mut() } {
        let line = format!("{clock}\t{was:?}{}\n", terms.concat());
        *length += (&mut room[*length..]).write(line.as_bytes()).unwrap_or_default();
    }
    FORCED.lock().ok().and_then(|mut it| it.pop().filter(|it| !it.is_empty())?.parse().ok()).unwrap_or(was)
}

/// A reference to it has [`Shown`] where the value has `Debug`, and else [`Hidden`].
pub struct Term<'v, T: ?Sized>(pub &'v T);

pub trait Shown {
    fn shown(&self) -> String;
}

pub trait Hidden {
    fn shown(&self) -> String {
        "\t?".into()
    }
}

impl<T: Debug + ?Sized> Shown for Term<'_, T> {
    fn shown(&self) -> String {
        format!("\t{:.80}", format!("{:?}", self.0).replace(['\t', '\n'], " "))
    }
}

impl<T: ?Sized> Hidden for &Term<'_, T> {}

/// Returns only in a fork, whose first argument has become the name of a test.
unsafe extern "C" fn serve(_count: c_int, arguments: *mut *const c_char) {
    if std::env::var_os("REGREEN_SERVE").is_none() {
        return;
    }
    std::env::remove_var("REGREEN_SERVE");
    COUNTS = mmap(null_mut(), std::mem::size_of::<Counts>(), 3, SHARED_ANONYMOUS, -1, 0);
    let channel: &File = Box::leak(Box::new(File::from_raw_fd(0)));
    let nothing = File::options().read(true).write(true).open("/dev/null").expect("it is always there");
    let say = |line: String| drop((&mut &*channel).write_all(line.as_bytes()));
    say("{}\n".into());
    for line in BufReader::new(channel).lines().map_while(Result::ok) {
        let fields: Vec<&str> = line.split('\t').collect();
        let number = |at: usize| fields[at].parse::<u64>().unwrap_or_default();
        let counts = &mut *COUNTS;
        (counts.steps, counts.budget, counts.clock, counts.records) = (0, number(1), 0, number(3) == 1);
        CANDIDATE = number(0) as usize;
        let (child, mut status) = (fork(), -1);
        if child == 0 {
            if let Ok(mut forced) = FORCED.lock() {
                forced.extend(fields[6].rsplit(',').map(String::from));
            }
            *arguments.add(1) = CString::new(fields[4]).unwrap_or_default().into_raw();
            (0..3).for_each(|stream| drop(dup2(nothing.as_raw_fd(), stream)));
            let millis = number(2) as i64;
            setitimer(0, &[0, 0, millis / 1000, millis % 1000 * 1000], null_mut());
            return;
        }
        waitpid(child, &mut status, 0);
        say(answer(&mut *COUNTS, status));
    }
    _exit(0)
}

fn answer(counts: &mut Counts, status: c_int) -> String {
    let is = match status {
        0 if counts.steps == 0 => "missing",
        0 => "passed",
        _ if status == ALARM || status >> 8 == STOPPED => "stopped",
        _ => "failed",
    };
    let mut hits = Vec::new();
    for (mut probe, end) in [(0, counts.end), (OF_VARIANTS, PROBES)] {
        while counts.records && probe < end {
            if counts.hits[probe] != 0 {
                hits.push(format!("[{probe},{}]", std::mem::take(&mut counts.hits[probe]) - 1));
            }
            probe += 1;
        }
    }
    let said = &counts.said.1[..std::mem::take(&mut counts.said.0)];
    let said: String = said.iter().map(|byte| format!("{byte:02x}")).collect();
    let (steps, clock, hits) = (counts.steps, counts.clock, hits.join(","));
    format!("{{\"is\":\"{is}\",\"steps\":{steps},\"clock\":{clock},\"hits\":[{hits}],\"said\":\"{said}\"}}\n")
}
