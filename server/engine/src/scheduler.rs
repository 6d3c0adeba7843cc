//! The engine's threads. Running work early or side by side changes how soon a result comes, and never the result.

use std::panic::resume_unwind;
use std::sync::{Mutex, OnceLock};
use std::thread::JoinHandle;

use regreen_core::{joined, locked};

/// Work that begins ahead of need. Dropping it waits for its thread, so whoever drops it cancels the work first.
pub(crate) struct Background<T> {
    thread: Mutex<Option<JoinHandle<T>>>,
    result: OnceLock<T>,
}

impl<T: Send + 'static> Background<T> {
    pub fn start(work: impl FnOnce() -> T + Send + 'static) -> Self {
        Self { thread: Mutex::new(Some(std::thread::spawn(work))), result: OnceLock::new() }
    }

    /// A panic of the work goes on in the thread that waits.
    pub fn wait(&self) -> &T {
        self.result.get_or_init(|| {
            let thread = locked(&self.thread).take().expect("the work did not panic");
            thread.join().unwrap_or_else(|panic| resume_unwind(panic))
        })
    }

    pub fn wait_mut(&mut self) -> &mut T {
        self.wait();
        self.result.get_mut().expect("the work is done")
    }

    pub fn into_result(mut self) -> T {
        self.wait();
        self.result.take().expect("the work is done")
    }

    pub fn is_done(&self) -> bool {
        locked(&self.thread).as_ref().is_none_or(JoinHandle::is_finished)
    }
}

impl<T> Drop for Background<T> {
    fn drop(&mut self) {
        if let Some(thread) = locked(&self.thread).take() {
            // Nobody needed the result, and a panic has been printed already.
            let _ = thread.join();
        }
    }
}

/// Gives each item a thread. The results come in the order of the items.
pub(crate) fn in_parallel<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    let work = &work;
    std::thread::scope(|scope| {
        let running: Vec<_> = items.into_iter().map(|item| scope.spawn(move || work(item))).collect();
        running.into_iter().map(joined).collect()
    })
}

/// Runs `aside` on a new thread, and `here` on this one.
pub(crate) fn side_by_side<A: Send, B>(aside: impl FnOnce() -> A + Send, here: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|scope| {
        let aside = scope.spawn(aside);
        let here = here();
        (joined(aside), here)
    })
}
