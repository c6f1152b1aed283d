//! A training step allocates nothing of its own. `gemm` makes scratch space for most products,
//! which is known by its alignment: a vector of flags, and panels that start on a cache line. The
//! engine's own arrays hold numbers of 4 to 16 bytes.

mod common;

use common::{elaborate, labels, noise, settings};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::time::Duration;
use survnet_core::head::HEADS;
use survnet_core::inputs::Columns;
use survnet_core::optim::algorithms;
use survnet_core::train::{self, Settings};

thread_local! {
    /// This thread's allocations: ours, and `gemm`'s.
    static COUNTS: Cell<[usize; 2]> = const { Cell::new([0; 2]) };
}

struct Counting;

// SAFETY: an allocator can only be watched through this unsafe trait. Each call goes to the system
// unchanged, and counting touches only a constant-initialised cell, which does not allocate.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let mut counts = COUNTS.get();
        counts[usize::from(!(4..=16).contains(&layout.align()))] += 1;
        COUNTS.set(counts);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn assert_steps_allocate_nothing(fits: &str, settings: Settings) {
    // By then work space has grown to its size, and the history has room until step 256.
    const WARM_UP: usize = 140;
    const STEPS: usize = 100;
    let name = format!("{} by {}", settings.head, settings.algorithm);
    let (values, settings) = (noise(6 * 256, 1), Settings { epochs: 1000, ..settings });
    let x = Columns::new(256, &[&values]).unwrap();
    let mut session = train::start(&x, labels(fits, 256, 2), settings).unwrap();
    assert!(COUNTS.get()[0] > 0, "the counter sees nothing");
    let mut step = || assert!(!session.advance(&x, Duration::ZERO).done, "{name} ended early");
    (0..WARM_UP).for_each(|_| step());
    COUNTS.set([0; 2]);
    (0..STEPS).for_each(|_| step());
    let [ours, gemm] = COUNTS.get();
    println!("{name}: {ours} allocations in {STEPS} steps, and {gemm} by gemm");
    // Risk sets grow once more if a batch has more events than any before it.
    let growth = if name.starts_with("cox") { 5 } else { 0 };
    assert!(ours <= growth, "{name} allocates {ours} times");
}

#[test]
fn no_head_allocates_in_a_step() {
    for (head, entry) in HEADS {
        let network = Settings { hidden: vec![32, 32], ..settings(head, "adam") };
        assert_steps_allocate_nothing(entry.fits, elaborate(network, 128));
    }
}

#[test]
fn no_algorithm_allocates_in_a_step() {
    for (algorithm, _) in algorithms::<f64>() {
        let network = Settings { hidden: vec![16], ..settings("gaussian", algorithm) };
        assert_steps_allocate_nothing("means", network);
    }
}
