//! A training step allocates nothing of its own. `gemm` makes scratch space for most products,
//! which is known by its alignment: a vector of flags, and panels that start on a cache line. The
//! engine's own arrays hold numbers of 4 to 16 bytes.

mod common;

use common::{ADAM, SGD, algorithms, elaborate, fits, labels, noise, spec};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use survnet_core::head::HEADS;
use survnet_core::inputs::{Block, Columns};
use survnet_core::spec::Spec;
use survnet_core::train;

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

fn assert_steps_allocate_nothing(fits: &str, spec: Spec) {
    let name = format!("{} by {:?}", spec.head.name, spec.algorithm);
    let (values, codes) = (noise(6 * 256, 1), (0..256).map(|row| row % 80).collect::<Vec<_>>());
    let blocks = [Block::Dense(&values), Block::Codes { codes: &codes, width: 80 }];
    let x = Columns::new(256, &blocks).unwrap();
    let count = |epochs: usize| {
        let mut spec = spec.clone();
        spec.training.epochs = epochs;
        COUNTS.set([0; 2]);
        let fitted = train::fit(&x, labels(fits, 256, 2), None, &spec, |_| true).unwrap();
        assert_eq!(fitted.epoch, epochs, "{name} ended early");
        COUNTS.get()[0]
    };
    // By the first, work space has grown to its size; and the history has room until epoch 256.
    let (fewer, more) = (count(130), count(200));
    assert!(fewer > 0, "the counter sees nothing");
    // Risk sets grow once more if a batch has more events than any before it.
    let growth = if spec.head.name == "cox" { 5 } else { 0 };
    assert!(more <= fewer + growth, "{name} allocates {} times", more - fewer);
}

#[test]
fn no_head_allocates_in_a_step() {
    for (head, entry) in HEADS {
        assert_steps_allocate_nothing(&fits(entry), elaborate(spec(head, ADAM, &[32, 32], 0), 128));
    }
}

#[test]
fn no_algorithm_allocates_in_a_step() {
    for algorithm in algorithms(1e-3) {
        assert_steps_allocate_nothing(
            "means",
            Spec { algorithm, ..spec("gaussian", SGD, &[16], 0) },
        );
    }
}
