//! Numbers and type names.

use super::cursor::Parser;
use crate::column::{DataType, MAX_PRECISION, Value};
use crate::error::{Error, Result};
use crate::sql::ast::Literal;
use crate::sql::lexer::TokenKind;

const TYPES: [(&str, DataType); 18] = [
    ("VOID", DataType::Null),
    ("BOOLEAN", DataType::Boolean),
    ("TINYINT", DataType::TinyInt),
    ("BYTE", DataType::TinyInt),
    ("SMALLINT", DataType::SmallInt),
    ("SHORT", DataType::SmallInt),
    ("INT", DataType::Int),
    ("INTEGER", DataType::Int),
    ("BIGINT", DataType::BigInt),
    ("LONG", DataType::BigInt),
    ("FLOAT", DataType::Float),
    ("REAL", DataType::Float),
    ("DOUBLE PRECISION", DataType::Double),
    ("DOUBLE", DataType::Double),
    ("STRING", DataType::String),
    ("DATE", DataType::Date),
    ("TIMESTAMP", DataType::Timestamp),
    ("TIMESTAMP_LTZ", DataType::Timestamp),
];

const MISSING_TYPES: [&str; 8] =
    ["MAP", "STRUCT", "BINARY", "VARIANT", "TIMESTAMP_NTZ", "TIME", "INTERVAL", "UNIONTYPE"];

impl Parser {
    /// A number, with its minus sign, since `-2147483648` is an INT and `2147483648` is not.
    pub(super) fn number(&mut self) -> Result<Literal> {
        let start = self.span();
        let sign = if self.eat("-") { "-" } else { "" };
        let text = format!("{sign}{}", self.take().text);
        number(&text.to_ascii_uppercase())
            .ok_or_else(|| Error::sql(format!("the number {text} is malformed or out of range for its type")))
            .map_err(|error| error.at(&self.since(&start)))
    }

    pub fn type_name(&mut self) -> Result<DataType> {
        if let Some((_, name)) = TYPES.iter().find(|(word, _)| self.eat(word)) {
            return Ok(name.clone());
        }
        if self.eat_any(&["VARCHAR", "CHAR", "CHARACTER"]) {
            if self.is("(") {
                self.parenthesized(Self::whole_number)?;
            }
            return Ok(DataType::String);
        }
        if self.is_any(&["DECIMAL", "DEC", "NUMERIC"]) {
            return self.decimal_type();
        }
        if self.eat("ARRAY") {
            self.expect("<")?;
            if self.is("ARRAY") {
                return Err(self.unsupported("arrays of arrays"));
            }
            let element = self.type_name()?;
            self.expect(">")?;
            return Ok(DataType::array(element));
        }
        if self.is_any(&MISSING_TYPES) {
            return Err(self.unsupported(&format!("the type {}", self.text(0).to_uppercase())));
        }
        if self.kind(0) != TokenKind::Word {
            return Err(self.expected("a type"));
        }
        let known = TYPES.iter().map(|(word, _)| *word).chain(["DECIMAL", "VARCHAR"]);
        Err(self.error(format!("no type named `{}`", self.text(0))).suggest(self.text(0), known))
    }

    fn decimal_type(&mut self) -> Result<DataType> {
        let start = self.take().span;
        let sizes = if self.is("(") { self.tuple(Self::whole_number)? } else { vec![10] };
        let (precision, scale) = (sizes[0], sizes.get(1).copied().unwrap_or(0));
        if sizes.len() > 2 || !(1..=MAX_PRECISION.into()).contains(&precision) || scale > precision {
            let message =
                format!("a DECIMAL has a precision from 1 to {MAX_PRECISION}, and a scale no greater than that");
            return Err(Error::sql(message).at(&self.since(&start)));
        }
        Ok(DataType::Decimal { precision: precision as u8, scale: scale as u8 })
    }

    fn whole_number(&mut self) -> Result<u32> {
        let number = self.text(0).parse().map_err(|_| self.expected("a whole number"))?;
        self.skip(1);
        Ok(number)
    }
}

/// The value of a number in upper case.
fn number(text: &str) -> Option<Literal> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let integer = |data_type: DataType| {
        let (least, most) = data_type.integer_range()?;
        let number = digits.parse().ok().filter(|number| (least..=most).contains(number))?;
        Some(Literal::Value(Value::Int(number), data_type))
    };
    let float = |number: f64, data_type| number.is_finite().then_some(Literal::Value(Value::Double(number), data_type));
    let exact = || {
        let (unscaled, scale) = decimal(digits)?;
        Some(Literal::Value(Value::Decimal { unscaled, scale }, DataType::decimal_for(unscaled, scale)?))
    };
    match &text[digits.len()..] {
        "Y" => integer(DataType::TinyInt),
        "S" => integer(DataType::SmallInt),
        "L" => integer(DataType::BigInt),
        "F" => float(digits.parse::<f32>().ok()?.into(), DataType::Float),
        "BD" => exact(),
        "" if !digits.contains('E') => integer(DataType::Int).or_else(|| integer(DataType::BigInt)).or_else(exact),
        "" | "D" => float(digits.parse().ok()?, DataType::Double),
        _ => None,
    }
}

/// A number's digits without the point, and how many of them follow it.
pub fn decimal(text: &str) -> Option<(i128, u8)> {
    let (mantissa, exponent) = text.split_once('E').unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let scale = i32::try_from(fraction.len()).ok()?.checked_sub(exponent.parse().ok()?)?;
    let shift = 10_i128.checked_pow(scale.min(0).unsigned_abs())?;
    Some((format!("{whole}{fraction}").parse::<i128>().ok()?.checked_mul(shift)?, u8::try_from(scale.max(0)).ok()?))
}
