//! serde for plain R values: a struct is a named list, and a sequence of numbers one vector. An
//! enum is its variant's name, or a list of that one name. extendr's own support makes an R object
//! of every number, which is too slow for weights.

mod read;
mod write;

use extendr_api::Robj;
use serde::{Serialize, de::DeserializeOwned};
use std::fmt;
use survnet_core::error::{Error, Result};

/// What went wrong, and in which field.
#[derive(Debug)]
pub struct Fault {
    field: Option<&'static str>,
    reason: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` is not valid: {}.", self.field.unwrap_or("the request"), self.reason)
    }
}

impl std::error::Error for Fault {}

impl serde::de::Error for Fault {
    fn custom<T: fmt::Display>(reason: T) -> Self {
        Self { field: None, reason: reason.to_string() }
    }

    fn missing_field(field: &'static str) -> Self {
        Self { field: Some(field), reason: "it is missing".into() }
    }
}

impl serde::ser::Error for Fault {
    fn custom<T: fmt::Display>(reason: T) -> Self {
        serde::de::Error::custom(reason)
    }
}

pub fn to_r(value: &impl Serialize) -> Result<Robj> {
    value
        .serialize(write::Writer)
        .map(Robj::from)
        .map_err(|fault| Error::Invalid(fault.to_string()))
}

/// Reads what the package's own R code made.
pub fn from_r<T: DeserializeOwned>(value: &Robj) -> Result<T> {
    T::deserialize(read::Reader { value, finite: false })
        .map_err(|fault| Error::Invalid(fault.to_string()))
}

/// Reads part of a fit, which may have been edited. All of its numbers must be finite.
pub fn from_saved<T: DeserializeOwned>(value: &Robj) -> Result<T> {
    T::deserialize(read::Reader { value, finite: true })
        .map_err(|fault| Error::Damaged(fault.field.unwrap_or("model").into()))
}
