//! Threads. Work is cut by its shape alone, so results never depend on their number.

use crate::interrupt;
use rayon_core::{ThreadPool, ThreadPoolBuilder};
use std::sync::Mutex;
use std::sync::mpsc::{RecvTimeoutError, sync_channel};

/// A pool that lives for one job. A global one would hang in a forked child.
pub struct Threads(Option<ThreadPool>);

impl Threads {
    /// If the system refuses threads, the calling one does the work.
    pub fn new(count: usize) -> Self {
        let build = || ThreadPoolBuilder::new().num_threads(count).build().ok();
        Self((count > 1).then(build).flatten())
    }

    /// Threads only for a job of enough operations to repay starting them.
    pub fn for_work(count: usize, operations: f64) -> Self {
        Self::new(count.min((operations / 4e6) as usize))
    }

    /// The calling thread meanwhile watches for an interrupt.
    pub fn run<R: Send>(&self, job: impl FnOnce() -> R + Send) -> R {
        let Some(pool) = &self.0 else { return job() };
        let (sender, receiver) = sync_channel(1);
        let result = pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(job())));
            loop {
                match receiver.recv_timeout(interrupt::PERIOD) {
                    Err(RecvTimeoutError::Timeout) => interrupt::poll(),
                    result => return result,
                }
            }
        });
        result.expect("the scope passes on the panic of a job that sent nothing")
    }
}

/// The threads that [`each`] would use here.
pub fn available() -> usize {
    rayon_core::current_thread_index().map_or(1, |_| rayon_core::current_num_threads())
}

/// Visits every item: in parallel inside [`Threads::run`], else in order.
pub fn each<I: ExactSizeIterator + Send>(items: I, visit: impl Fn(I::Item) + Sync) {
    each_on(available(), items, visit);
}

/// As [`each`], on at most `threads` threads.
pub fn each_on<I: ExactSizeIterator + Send>(
    threads: usize,
    items: I,
    visit: impl Fn(I::Item) + Sync,
) {
    each_with(threads, items, || (), |(), item| visit(item));
}

/// As [`each_on`], where each thread has its own scratch space.
pub fn each_with<I: ExactSizeIterator + Send, S>(
    threads: usize,
    items: I,
    scratch: impl Fn() -> S + Sync,
    visit: impl Fn(&mut S, I::Item) + Sync,
) {
    let workers = threads.min(items.len());
    let queue = Mutex::new(items);
    let next = || queue.lock().ok().and_then(|mut items| items.next());
    spread(workers, &|| {
        let mut scratch = scratch();
        while let Some(item) = next() {
            interrupt::check();
            visit(&mut scratch, item);
        }
    });
}

/// As [`each`], with the results in order.
pub fn map<I: IntoIterator<IntoIter: ExactSizeIterator + Send>, R: Send>(
    items: I,
    work: impl Fn(I::Item) -> R + Sync,
) -> Vec<R> {
    let items = items.into_iter();
    let mut results: Vec<Option<R>> = (0..items.len()).map(|_| None).collect();
    each(results.iter_mut().zip(items), |(result, item)| *result = Some(work(item)));
    results.into_iter().flatten().collect()
}

/// Runs two jobs, side by side inside [`Threads::run`].
pub fn both<A: Send, B: Send>(
    a: impl FnOnce() -> A + Send,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    if available() > 1 { rayon_core::join(a, b) } else { (a(), b()) }
}

fn spread(workers: usize, work: &(dyn Fn() + Sync)) {
    if workers <= 1 {
        return work();
    }
    let half = workers / 2;
    rayon_core::join(|| spread(half, work), || spread(workers - half, work));
}
