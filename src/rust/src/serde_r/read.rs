//! From R values to Rust types.

use super::Fault;
use extendr_api::iter::NamedListIter;
use extendr_api::prelude::*;
use serde::de::value::{MapAccessDeserializer, SeqDeserializer};
use serde::de::{DeserializeSeed, Deserializer, Error, IntoDeserializer, MapAccess, Visitor};
use serde::forward_to_deserialize_any;

type Read<V> = std::result::Result<V, Fault>;

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub value: &'a Robj,
    pub finite: bool,
}

/// R does not tell counts from other numbers. Infinity reads as a count that nothing reaches.
struct Number(f64);

impl<'de> Deserializer<'de> for Number {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        let count = self.0.min(1e15) as u64;
        match self.0 == count as f64 || self.0 > 1e15 {
            true => visitor.visit_u64(count),
            false => visitor.visit_f64(self.0),
        }
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_f64(self.0)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

impl IntoDeserializer<'_, Fault> for Number {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl IntoDeserializer<'_, Fault> for Reader<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// A named list. A field that is NULL is absent.
struct Fields {
    entries: NamedListIter,
    current: (&'static str, Robj),
    finite: bool,
}

impl<'de> MapAccess<'de> for Fields {
    type Error = Fault;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Read<Option<K::Value>> {
        let Some(entry) = self.entries.find(|entry| !entry.1.is_null()) else { return Ok(None) };
        self.current = entry;
        seed.deserialize(self.current.0.into_deserializer()).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Read<V::Value> {
        seed.deserialize(Reader { value: &self.current.1, finite: self.finite })
            .map_err(|fault| Fault { field: fault.field.or(Some(self.current.0)), ..fault })
    }
}

fn widened(code: i32) -> f64 {
    if code == i32::MIN { f64::NAN } else { code.into() }
}

impl Reader<'_> {
    fn fields(self) -> Read<Fields> {
        let list = self.value.as_list().ok_or_else(|| Fault::custom("it has the wrong type"))?;
        Ok(Fields { entries: list.iter(), current: ("", ().into()), finite: self.finite })
    }

    fn checked(self, numbers: impl Iterator<Item = f64>) -> Read<()> {
        let sound = !self.finite || numbers.fold(true, |sound, x| sound & x.is_finite());
        sound.then_some(()).ok_or_else(|| Fault::custom("it is not finite"))
    }

    fn number(self) -> Read<Number> {
        let number = self.value.as_real().or(self.value.as_integer().map(f64::from));
        let number = number.ok_or_else(|| Fault::custom("it is not one number"))?;
        self.checked([number].into_iter()).map(|()| Number(number))
    }
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match self.value.rtype() {
            Rtype::List => visitor.visit_map(self.fields()?),
            Rtype::Logicals if let Some(flag) = self.value.as_bool() => visitor.visit_bool(flag),
            Rtype::Strings if let Some(text) = self.value.as_str() => visitor.visit_str(text),
            _ => self.number()?.deserialize_any(visitor),
        }
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        self.number()?.deserialize_f64(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        if self.value.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        let value = self.value;
        if value.len() == 0 {
            SeqDeserializer::new(std::iter::empty::<Number>()).deserialize_any(visitor)
        } else if let Some(numbers) = value.as_real_slice() {
            self.checked(numbers.iter().copied())?;
            SeqDeserializer::new(numbers.iter().copied().map(Number)).deserialize_any(visitor)
        } else if let Some(codes) = value.as_integer_slice() {
            let numbers = codes.iter().copied().map(widened);
            self.checked(numbers.clone())?;
            SeqDeserializer::new(numbers.map(Number)).deserialize_any(visitor)
        } else {
            let items: Vec<Robj> = self.fields()?.entries.map(|entry| entry.1).collect();
            let items = items.iter().map(|value| Reader { value, ..self });
            SeqDeserializer::new(items).deserialize_any(visitor)
        }
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Read<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        match self.value.as_str() {
            Some(name) => visitor.visit_enum(name.into_deserializer()),
            None => visitor.visit_enum(MapAccessDeserializer::new(self.fields()?)),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 char str string bytes byte_buf unit unit_struct
        newtype_struct tuple_struct map struct identifier
    }
}
