//! Lets the caller watch a long job and stop it.
//!
//! Loops call [`check`]. Only the thread that began the job may ask the watcher, which it does
//! there or while it waits for its workers. A stopped job unwinds, so that no loop needs to know.

use std::cell::RefCell;
use std::panic::resume_unwind;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// How often the watcher is asked.
pub const PERIOD: Duration = Duration::from_millis(100);

/// What a stopped job unwinds with.
pub struct Interrupted;

#[derive(Clone, Copy, Default)]
pub struct Progress {
    pub epochs: f64,
    pub loss: f64,
}

/// Says whether to go on.
type Watcher = Box<dyn FnMut(Progress) -> bool>;

thread_local! {
    static WATCHER: RefCell<Option<(Watcher, Instant)>> = const { RefCell::new(None) };
}
static STOPPED: AtomicBool = AtomicBool::new(false);
static PROGRESS: Mutex<Progress> = Mutex::new(Progress { epochs: 0.0, loss: 0.0 });

/// Watches this thread's job until it is dropped. A process watches one job at a time.
pub struct Watch(());

impl Watch {
    pub fn new(watcher: impl FnMut(Progress) -> bool + 'static) -> Self {
        report(Progress::default());
        WATCHER.set(Some((Box::new(watcher), Instant::now() + PERIOD)));
        Self(())
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        WATCHER.set(None);
        STOPPED.store(false, Relaxed);
    }
}

pub(crate) fn report(progress: Progress) {
    if let Ok(mut shown) = PROGRESS.lock() {
        *shown = progress;
    }
}

/// Asks the watcher, if this thread has one and it is time.
pub(crate) fn poll() {
    let due = WATCHER.with_borrow_mut(|slot| slot.take_if(|(_, next)| Instant::now() >= *next));
    if let Some((mut watcher, _)) = due {
        let progress = PROGRESS.lock().map_or_else(|_| Progress::default(), |shown| *shown);
        if watcher(progress) {
            WATCHER.set(Some((watcher, Instant::now() + PERIOD)));
        } else {
            STOPPED.store(true, Relaxed);
        }
    }
}

pub(crate) fn check() {
    poll();
    if STOPPED.load(Relaxed) {
        resume_unwind(Box::new(Interrupted));
    }
}
