//! Data on its way in, and results and failures on their way out.

use crate::serde_r::from_r;
use extendr_api::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};
use survnet_core::error::{Error, Result, check_memory};
use survnet_core::inputs::{Block, Columns};
use survnet_core::interrupt::{Interrupted, Watch};
use survnet_core::labels::Labels;

/// Asks an R function that answers TRUE or FALSE, and catches its own conditions.
pub fn agrees(function: &Robj, arguments: Pairlist) -> bool {
    function.call(arguments).is_ok_and(|answer| answer.as_bool() == Some(true))
}

/// As [`guarded`], for work that may take long. `watcher` is asked now and then whether to go on.
pub fn watched(watcher: &Robj, work: impl FnOnce() -> Result<Robj>) -> Robj {
    let watcher = watcher.clone();
    let _watch =
        Watch::new(move |at| agrees(&watcher, pairlist!(epochs = at.epochs, loss = at.loss)));
    guarded(work)
}

/// Gives `list(value =)`, or `list(kind =, message =)` for R to raise.
pub fn guarded(work: impl FnOnce() -> Result<Robj>) -> Robj {
    let (kind, message) = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(value)) => return list!(value = value).into(),
        Ok(Err(error @ Error::Damaged(_))) => ("damaged", error.to_string()),
        Ok(Err(error @ (Error::Memory { .. } | Error::TooLarge { .. }))) => {
            ("memory", error.to_string())
        }
        Ok(Err(error)) => ("input", error.to_string()),
        Err(panic) if panic.is::<Interrupted>() => ("interrupt", "Interrupted.".into()),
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

/// A named R list, whose large vectors are borrowed and not copied.
pub struct Fields(Vec<(&'static str, Robj)>);

pub fn doubles(value: &Robj) -> Option<&[f64]> {
    if value.len() == 0 { Some(&[]) } else { value.as_real_slice() }
}

fn invalid(name: &str) -> Error {
    Error::Invalid(format!("`{name}` is not valid."))
}

impl Fields {
    pub fn of(list: &Robj) -> Self {
        Self(list.as_list().map_or_else(Vec::new, |list| list.iter().collect()))
    }

    pub fn get(&self, name: &str) -> Option<&Robj> {
        self.0.iter().find(|(key, value)| *key == name && !value.is_null()).map(|entry| &entry.1)
    }

    /// Empty if absent.
    pub fn numbers(&self, name: &str) -> Result<&[f64]> {
        self.get(name).map_or(Some(&[][..]), doubles).ok_or_else(|| invalid(name))
    }

    fn integers(&self, name: &str) -> Result<&[i32]> {
        let integers = |value| Robj::as_integer_slice(value).or((value.len() == 0).then_some(&[]));
        self.get(name).and_then(integers).ok_or_else(|| invalid(name))
    }

    /// A copy of a field, of any type that serde reads.
    pub fn read<T: serde::de::DeserializeOwned>(&self, name: &str) -> Result<T> {
        from_r(self.get(name).unwrap_or(&().into())).map_err(|_| invalid(name))
    }
}

/// Predictors as R holds them: a list of the blocks `x` and their number of rows `n`.
pub struct Data {
    pub fields: Fields,
    /// Each block, with the slots that it has if it is a sparse matrix.
    blocks: Vec<(Robj, Option<Fields>)>,
}

impl Data {
    pub fn of(data: &Robj) -> Self {
        let fields = Fields::of(data);
        let slots = |block: &Robj| {
            let slot = |name| Some((name, block.get_attrib(name)?));
            block.is_s4().then(|| Fields(["p", "i", "x"].into_iter().filter_map(slot).collect()))
        };
        let blocks = fields.get("x").and_then(Robj::as_list).map_or_else(Vec::new, |blocks| {
            blocks.values().map(|block| (block.clone(), slots(&block))).collect()
        });
        Self { fields, blocks }
    }

    pub fn columns(&self) -> Result<Columns<'_>> {
        let mut blocks = Vec::new();
        for (block, slots) in &self.blocks {
            blocks.push(match (slots, doubles(block)) {
                (Some(slots), _) => Block::Sparse {
                    starts: slots.integers("p")?,
                    rows: slots.integers("i")?,
                    values: slots.numbers("x")?,
                },
                (_, Some(values)) => Block::Dense(values),
                _ => Block::Codes {
                    codes: block.as_integer_slice().ok_or_else(|| invalid("x"))?,
                    width: from_r(&block.get_attrib("width").ok_or_else(|| invalid("x"))?)?,
                },
            });
        }
        Columns::new(self.fields.read("n")?, &blocks)
    }
}

pub fn labels(outcome: &Robj, rows: usize) -> Result<Labels> {
    // The copies, and the heads' indexes into them.
    check_memory(
        rows as f64 * 100.0 + 16.0 * Fields::of(outcome).numbers("targets")?.len() as f64,
    )?;
    let labels = Labels { rows, ..from_r(outcome)? };
    labels.check().map(|()| labels)
}
