//! With `REGREEN_LOG` set, says on standard error where the time goes.

use std::fmt::Arguments;
use std::sync::LazyLock;
use std::time::Instant;

static START: LazyLock<Option<Instant>> = LazyLock::new(|| {
    std::env::var_os("REGREEN_LOG").is_some_and(|value| !value.is_empty()).then(Instant::now)
});

/// Does `work`, and logs how long it took.
pub fn timed<T>(what: Arguments, work: impl FnOnce() -> T) -> T {
    let Some(start) = *START else { return work() };
    let began = Instant::now();
    let result = work();
    eprintln!(
        "{:8.3} s {:9.1} ms  {}",
        (began - start).as_secs_f64(),
        began.elapsed().as_secs_f64() * 1e3,
        regreen_secrets::redact(&what.to_string())
    );
    result
}
