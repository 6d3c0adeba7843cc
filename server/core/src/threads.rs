//! Waiting for threads, and sharing values between them.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A thread's result. Its panic goes on in the thread that waits.
pub fn joined<T>(thread: std::thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// A panic is reported where its thread is joined, so a poisoned lock is taken like any other.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
