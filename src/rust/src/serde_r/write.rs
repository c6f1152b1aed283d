//! From Rust types to R values.

use super::Fault;
use extendr_api::prelude::*;
use serde::ser::{Error, Impossible, Serialize, SerializeSeq, SerializeStruct, Serializer};

type Written<V = Value> = std::result::Result<V, Fault>;
type Name = &'static str;

/// Numbers stay out of R until their sequence is whole.
pub enum Value {
    Null,
    Flag(bool),
    Integer(i32),
    Real(f64),
    Object(Robj),
}

impl From<Value> for Robj {
    fn from(value: Value) -> Self {
        match value {
            Value::Null => ().into(),
            Value::Flag(flag) => flag.into(),
            Value::Integer(integer) => integer.into(),
            Value::Real(real) => real.into(),
            Value::Object(object) => object,
        }
    }
}

/// The items of a sequence are all of one kind.
#[derive(Default)]
pub struct Sequence {
    integers: Vec<i32>,
    reals: Vec<f64>,
    objects: Vec<Robj>,
}

impl SerializeSeq for Sequence {
    type Ok = Value;
    type Error = Fault;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, item: &T) -> Written<()> {
        match item.serialize(Writer)? {
            Value::Integer(integer) => self.integers.push(integer),
            Value::Real(real) => self.reals.push(real),
            other => self.objects.push(other.into()),
        }
        Ok(())
    }

    fn end(self) -> Written {
        Ok(Value::Object(match (self.objects.is_empty(), self.reals.is_empty()) {
            (false, _) => List::from_values(self.objects).into(),
            (_, false) => self.reals.into(),
            _ => self.integers.into(),
        }))
    }
}

/// Fields that hold nothing are left out.
#[derive(Default)]
pub struct Fields(Vec<(Name, Robj)>);

impl SerializeStruct for Fields {
    type Ok = Value;
    type Error = Fault;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: Name, field: &T) -> Written<()> {
        match field.serialize(Writer)? {
            Value::Null => {}
            value => self.0.push((name, value.into())),
        }
        Ok(())
    }

    fn end(self) -> Written {
        Ok(Value::Object(List::from_pairs(self.0).into()))
    }
}

pub struct Writer;

fn integer(value: impl TryInto<i32>) -> Written {
    value.try_into().map(Value::Integer).map_err(|_| Fault::custom("an integer is too large"))
}

fn unused<V>() -> Written<V> {
    Err(Fault::custom("R has no form for this type"))
}

macro_rules! methods {
    ($($method:ident($($name:tt: $type:ty),*) $(-> $result:ty)? = $body:expr;)*) => {
        $(fn $method(self, $($name: $type),*) -> Written$(<$result>)? { $body })*
    };
}

type Never = Impossible<Value, Fault>;

impl Serializer for Writer {
    type Ok = Value;
    type Error = Fault;
    type SerializeSeq = Sequence;
    type SerializeStruct = Fields;
    type SerializeTuple = Never;
    type SerializeTupleStruct = Never;
    type SerializeTupleVariant = Never;
    type SerializeMap = Never;
    type SerializeStructVariant = Never;

    methods! {
        serialize_bool(flag: bool) = Ok(Value::Flag(flag));
        serialize_i8(value: i8) = integer(value);
        serialize_i16(value: i16) = integer(value);
        serialize_i32(value: i32) = integer(value);
        serialize_i64(value: i64) = integer(value);
        serialize_u8(value: u8) = integer(value);
        serialize_u16(value: u16) = integer(value);
        serialize_u32(value: u32) = integer(value);
        serialize_u64(value: u64) = integer(value);
        serialize_f32(value: f32) = Ok(Value::Real(value.into()));
        serialize_f64(value: f64) = Ok(Value::Real(value));
        serialize_str(text: &str) = Ok(Value::Object(text.into()));
        serialize_none() = Ok(Value::Null);
        serialize_unit() = Ok(Value::Null);
        serialize_unit_variant(_: Name, _: u32, variant: Name) = Writer.serialize_str(variant);
        serialize_seq(_: Option<usize>) -> Sequence = Ok(Sequence::default());
        serialize_struct(_: Name, _: usize) -> Fields = Ok(Fields::default());
        serialize_char(_: char) = unused();
        serialize_bytes(_: &[u8]) = unused();
        serialize_unit_struct(_: Name) = unused();
        serialize_tuple(_: usize) -> Never = unused();
        serialize_tuple_struct(_: Name, _: usize) -> Never = unused();
        serialize_tuple_variant(_: Name, _: u32, _: Name, _: usize) -> Never = unused();
        serialize_map(_: Option<usize>) -> Never = unused();
        serialize_struct_variant(_: Name, _: u32, _: Name, _: usize) -> Never = unused();
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> Written {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        _: u32,
        variant: Name,
        value: &T,
    ) -> Written {
        let mut fields = Fields::default();
        fields.serialize_field(variant, value)?;
        SerializeStruct::end(fields)
    }
}
