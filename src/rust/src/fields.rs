//! Typed reading of a named R list. A vector that is absent or NULL reads as empty.

use extendr_api::prelude::*;
use survnet_core::error::{Error, Result};

pub struct Fields {
    pub entries: Vec<(&'static str, Robj)>,
    /// The error for a field of the wrong type.
    fault: fn(&str) -> Error,
}

fn entries(list: &Robj) -> Vec<(&'static str, Robj)> {
    list.as_list().map_or_else(Vec::new, |list| list.iter().collect())
}

impl Fields {
    /// A list made by the package's own R code.
    pub fn of(list: &Robj) -> Self {
        Self {
            entries: entries(list),
            fault: |name| Error::Invalid(format!("`{name}` is not valid.")),
        }
    }

    /// Part of a fit, which may have been edited.
    pub fn saved(list: &Robj) -> Self {
        Self { entries: entries(list), fault: |name| Error::Damaged(name.into()) }
    }

    pub fn get(&self, name: &str) -> Option<&Robj> {
        self.entries
            .iter()
            .find(|(key, value)| *key == name && !value.is_null())
            .map(|entry| &entry.1)
    }

    fn or_fault<V>(&self, name: &str, value: Option<V>) -> Result<V> {
        value.ok_or_else(|| (self.fault)(name))
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn list(&self, name: &str) -> Self {
        Self { entries: self.get(name).map_or_else(Vec::new, entries), fault: self.fault }
    }

    pub fn items(&self, name: &str) -> Vec<Robj> {
        self.get(name).and_then(Robj::as_list).map_or_else(Vec::new, |list| list.values().collect())
    }

    pub fn slices<'a>(&self, name: &str, items: &'a [Robj]) -> Result<Vec<&'a [f64]>> {
        items.iter().map(|item| self.or_fault(name, doubles(item))).collect()
    }

    pub fn numbers(&self, name: &str) -> Result<&[f64]> {
        self.get(name).map_or(Ok(&[]), |value| self.or_fault(name, doubles(value)))
    }

    pub fn number(&self, name: &str) -> Result<f64> {
        let value =
            self.get(name).and_then(|value| value.as_real().or(value.as_integer().map(f64::from)));
        self.or_fault(name, value)
    }

    /// Infinity reads as a count that nothing reaches.
    pub fn count(&self, name: &str) -> Result<usize> {
        let value = self.number(name)?;
        self.or_fault(name, (value >= 0.0).then(|| value.min(1e15) as usize))
    }

    /// An integer vector without negative or missing values.
    pub fn codes(&self, name: &str) -> Result<Vec<u32>> {
        let read = |value: &Robj| match value.len() {
            0 => Some(Vec::new()),
            _ => value.as_integer_slice()?.iter().map(|&code| u32::try_from(code).ok()).collect(),
        };
        self.get(name).map_or(Ok(Vec::new()), |value| self.or_fault(name, read(value)))
    }

    pub fn counts(&self, name: &str) -> Result<Vec<usize>> {
        Ok(self.codes(name)?.into_iter().map(|code| code as usize).collect())
    }

    pub fn flag(&self, name: &str) -> Result<bool> {
        self.or_fault(name, self.get(name).and_then(Robj::as_bool))
    }

    pub fn text(&self, name: &str) -> Result<&str> {
        self.or_fault(name, self.get(name).and_then(Robj::as_str))
    }

    /// A text field, parsed by one of the core's tables.
    pub fn choice<V>(&self, name: &str, parse: fn(&str) -> Result<V>) -> Result<V> {
        self.or_fault(name, parse(self.text(name)?).ok())
    }
}

pub fn doubles(value: &Robj) -> Option<&[f64]> {
    if value.len() == 0 { Some(&[]) } else { value.as_real_slice() }
}
