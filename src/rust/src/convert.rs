//! Data on its way in, and results and failures on their way out.

use crate::fields::Fields;
use extendr_api::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};
use survnet_core::error::{Error, Result, check_memory};
use survnet_core::inputs::Columns;
use survnet_core::labels::Labels;

/// Gives `list(value =)`, or `list(kind =, message =)` for R to raise.
pub fn guarded(work: impl FnOnce() -> Result<Robj>) -> Robj {
    let (kind, message) = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(value)) => return list!(value = value).into(),
        Ok(Err(error @ Error::Damaged(_))) => ("damaged", error.to_string()),
        Ok(Err(error @ (Error::Memory { .. } | Error::TooLarge { .. }))) => {
            ("memory", error.to_string())
        }
        Ok(Err(error)) => ("input", error.to_string()),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no details");
            ("internal", format!("The engine failed, which is a fault in survnet: {text}"))
        }
    };
    list!(kind = kind, message = message).into()
}

/// A new R vector, filled in place.
pub fn numbers(len: usize, fill: impl FnOnce(&mut [f64]) -> Result<()>) -> Result<Robj> {
    check_memory(8.0 * len as f64)?;
    let mut result = Robj::alloc_vector(extendr_api::rtype_to_sxp(Rtype::Doubles), len);
    fill(result.as_real_slice_mut().unwrap_or_default())?;
    Ok(result)
}

pub fn matrix(mut values: Robj, shape: [usize; 2], names: Option<&Robj>) -> Result<Robj> {
    let failed = |error: extendr_api::Error| Error::Invalid(error.to_string());
    values.set_attrib("dim", shape.map(|size| size as i32)).map_err(failed)?;
    if let Some(names) = names {
        values.set_attrib("dimnames", names).map_err(failed)?;
    }
    Ok(values)
}

pub fn columns<'a>(data: &Fields, blocks: &'a [Robj]) -> Result<Columns<'a>> {
    Columns::new(data.count("n")?, &data.slices("x", blocks)?)
}

pub fn labels(outcome: &Fields, rows: usize) -> Result<Labels> {
    // The copies, and the heads' indexes into them.
    check_memory(rows as f64 * 100.0 + 8.0 * outcome.numbers("targets")?.len() as f64)?;
    let copy = |name: &str| outcome.numbers(name).map(<[f64]>::to_vec);
    Ok(Labels {
        rows,
        targets: copy("targets")?,
        start: copy("start")?,
        time: copy("time")?,
        upper: copy("upper")?,
        status: outcome.codes("status")?,
        levels: outcome.count("levels")?,
        weights: copy("weights")?,
        offset: copy("offset")?,
        strata: outcome.codes("strata")?,
        subjects: outcome.codes("id")?,
    })
}
