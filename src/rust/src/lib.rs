//! The bridge to R. It converts vectors, and returns every error and panic as a value: an R error
//! raised from here would skip Rust's destructors.

mod convert;
mod explain;
mod fit;
mod inference;
mod metrics;
mod predict;
mod serde_r;
mod tutorial;

use extendr_api::prelude::*;

#[global_allocator]
static ALLOCATOR: survnet_core::HugePages = survnet_core::HugePages;

extendr_module! {
    mod survnet;
    use explain;
    use fit;
    use inference;
    use metrics;
    use predict;
    use tutorial;
}
