//! Numbers with separators, and text from a template in the style of Java's `String.format`.

use std::io::Write;

use crate::column::decimal::{self, Rounding, shortest};
use crate::column::parse::Reader;
use crate::column::print::{self, Notation};
use crate::column::{DataType, Flat, Value, Values, Zone};
use crate::error::{Error, Result};
use crate::function::call::{Call, Out, make_room, write_rows};
use crate::function::coerce::{as_number, exact_digits, upper};
use crate::function::entry::Function;
use crate::function::input::{Compile, Input};
use crate::function::kernel::{Kernel, Rows};

pub fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "format_number(x, digits)",
            "A number with commas and so many decimals, or by a pattern such as `'#,##0.00'`.",
        )
        .example("format_number(1234567.891, 2)", "1,234,567.89")
        .bind(format_number),
        Function::new(
            "format_string(template[, value, ...])",
            "Fills in `%s`, `%d`, `%f`, `%e`, `%x`, `%o`, `%c` and `%b`, as Java does.",
        )
        .aliases(&["printf"])
        .example("format_string('%s: %05d', 'id', 42)", "id: 00042")
        .bind(format_string),
    ]
}

/// How a number is laid out.
#[derive(Default)]
struct Layout {
    prefix: String,
    suffix: String,
    /// Digits between commas; 0 for no commas.
    group: usize,
    least_whole: usize,
    least_decimals: usize,
    most_decimals: usize,
    percent: bool,
}

impl Layout {
    /// No number has a digit further from the point.
    const MOST_DECIMALS: usize = 340;

    fn fixed(decimals: usize, commas: bool) -> Self {
        let group = if commas { 3 } else { 0 };
        Self { group, least_whole: 1, least_decimals: decimals, most_decimals: decimals, ..Self::default() }
    }

    /// Appends the digits of `unscaled`, without its sign, divided by ten to the power of `scale`.
    fn digits(&self, out: &mut Out, unscaled: i128, scale: i64, rounding: Rounding) {
        let scale = scale - 2 * i64::from(self.percent);
        let kept = scale.min(self.most_decimals as i64);
        let mut buffer = itoa::Buffer::new();
        let magnitude = rounding.shift(unscaled, kept - scale).unwrap_or(0).unsigned_abs();
        let digits =
            if let Ok(narrow) = u64::try_from(magnitude) { buffer.format(narrow) } else { buffer.format(magnitude) };
        let digits = if magnitude == 0 { b"" } else { digits.as_bytes() };
        // Place 0 is that of the ones, and place -1 that of the tenths.
        let digit = |place: i64| *digits.get((digits.len() as i64 - 1 - kept - place) as usize).unwrap_or(&b'0');
        let needed = |&decimals: &i64| decimals <= self.least_decimals as i64 || digit(-decimals) != b'0';
        let decimals = (0..kept.max(self.least_decimals as i64) + 1).rev().find(needed).unwrap_or(0);
        let whole = if digits.is_empty() { 0 } else { digits.len() as i64 - kept };
        for place in (0..whole.max(self.least_whole as i64).max((decimals == 0).into())).rev() {
            out.push(digit(place));
            if self.group > 0 && place >= self.group as i64 && (place as u32).is_multiple_of(self.group as u32) {
                out.push(b',');
            }
        }
        out.extend((decimals > 0).then_some(b'.'));
        out.extend((1..decimals + 1).map(|decimals| digit(-decimals)));
    }

    fn exact(&self, out: &mut Out, negative: bool, unscaled: i128, scale: i64, rounding: Rounding) {
        out.extend(negative.then_some(b'-'));
        out.extend(self.prefix.bytes());
        self.digits(out, unscaled, scale, rounding);
        out.extend(self.suffix.bytes());
    }

    /// A half goes to the even neighbour only if the stored value is exactly that half.
    fn double(&self, out: &mut Out, value: f64) {
        if !value.is_finite() {
            let text = if value.is_nan() {
                "NaN"
            } else if value < 0.0 {
                "-∞"
            } else {
                "∞"
            };
            return out.extend(text.bytes());
        }
        let (digits, scale) = shortest(if self.percent { value * 100.0 } else { value });
        let is_half = scale == self.most_decimals as i64 + 1 && digits.abs() % 10 == 5 && scale <= 22 && !self.percent;
        let excess = if is_half { value.abs().mul_add(10f64.powi(scale as i32), -(digits.abs() as f64)) } else { 0.0 };
        let rounding = match excess {
            0.0 => Rounding::HalfEven,
            ..0.0 => Rounding::TowardZero,
            _ => Rounding::HalfUp,
        };
        self.exact(out, value.is_sign_negative(), digits.into(), scale + 2 * i64::from(self.percent), rounding);
    }
}

/// A pattern of Java's `DecimalFormat`.
impl Compile for Layout {
    fn compile(pattern: &str) -> Result<Self> {
        let is_digit = |character| "#0,.".contains(character);
        let pattern = if pattern.is_empty() { "#,##0" } else { pattern };
        let (prefix, rest) = pattern.split_at(pattern.find(is_digit).unwrap_or(pattern.len()));
        let (digits, suffix) = rest.split_at(rest.find(|character| !is_digit(character)).unwrap_or(rest.len()));
        let (whole, decimals) = digits.split_once('.').unwrap_or((digits, ""));
        let is_exponent = suffix.starts_with('E');
        if digits.is_empty()
            || is_exponent
            || suffix.contains(is_digit)
            || decimals.contains([',', '.'])
            || pattern.contains([';', '\'', '‰', '¤'])
        {
            return Err(Error::new(format!("the number pattern '{pattern}' is not supported"))
                .hint("a pattern is made of `#`, `0`, `,` and `.`, with text or `%` around them"));
        }
        // Java reads a pattern with a point and no `0`, such as `#.##`, as `0.##`.
        let least_whole = whole.matches('0').count().max((!digits.contains('0') && whole.contains('#')).into());
        Ok(Self {
            prefix: prefix.into(),
            suffix: suffix.into(),
            group: whole.rsplit_once(',').map_or(0, |(_, last)| last.len()),
            least_whole,
            least_decimals: decimals.matches('0').count(),
            most_decimals: decimals.len(),
            percent: pattern.contains('%'),
        })
    }
}

fn format_number(call: &Call<'_>) -> Result<Kernel> {
    let number = as_number(call.type_of(0)).ok_or_else(|| call.mismatch())?;
    let fixed = |decimals: i32| Some(Layout::fixed(usize::try_from(decimals).ok()?.min(Layout::MOST_DECIMALS), true));
    let scale = exact_digits(&number).map(|(_, scale)| i64::from(scale));
    let exact = move |out: &mut Out, x: i128, layout: &Layout| {
        layout.exact(out, x < 0, x, scale.unwrap_or(0), Rounding::HalfEven)
    };
    let kernel = match (scale, call.type_of(1)) {
        (Some(_), DataType::String) => call.write(exact),
        (Some(_), _) => call
            .write(move |out: &mut Out, x: i128, decimals: i32| fixed(decimals).map(|layout| exact(out, x, &layout))),
        (None, DataType::String) => call.write(|out: &mut Out, x: f64, layout: &Layout| layout.double(out, x)),
        (None, _) => {
            call.write(move |out: &mut Out, x: f64, decimals: i32| fixed(decimals).map(|layout| layout.double(out, x)))
        }
    }?;
    let parameters = [number, kernel.parameters[1].clone()];
    Ok(kernel.typed(parameters, DataType::String))
}

/// The placeholders of a template, each with the text before it, and the text after the last.
struct Template(Vec<(String, Placeholder)>, String);

struct Placeholder {
    /// Counted from 1, since the template itself is argument 0.
    argument: usize,
    flags: String,
    width: usize,
    precision: Option<usize>,
    conversion: u8,
}

impl Compile for Template {
    fn compile(template: &str) -> Result<Self> {
        let (mut pieces, mut literal, mut rest, mut unnumbered) = (Vec::new(), String::new(), template, 1..);
        while let Some((before, after)) = rest.split_once('%') {
            literal.push_str(before);
            let (mut reader, mut numbered) = (Reader(after.as_bytes()), Reader(after.as_bytes()));
            let argument = numbered.number(1, 9).filter(|_| numbered.eat(b'$')).inspect(|_| reader = numbered);
            let flags =
                reader.take_while(|flag| b"-+ 0,(".contains(flag)).iter().map(|&flag| char::from(flag)).collect();
            let width = reader.number(0, 9).unwrap_or(0) as usize;
            let precision = reader.eat(b'.').then(|| reader.number(0, 9).unwrap_or(0) as usize);
            match reader.0.first() {
                Some(b'%') => literal.push('%'),
                Some(b'n') => literal.push('\n'),
                Some(&conversion) if b"sSbBcdxXofeE".contains(&conversion) && argument != Some(0) => {
                    let argument = argument.or_else(|| unnumbered.next()).unwrap_or(0) as usize;
                    pieces.push((
                        std::mem::take(&mut literal),
                        Placeholder { argument, flags, width, precision, conversion },
                    ));
                }
                _ => {
                    return Err(Error::new(format!(
                        "the template '{template}' has a placeholder that is not supported"
                    ))
                    .hint("the conversions are s, d, f, e, x, o, c and b; write `%%` for a percent sign"));
                }
            }
            rest = &after[after.len() - reader.0.len() + 1..];
        }
        Ok(Self(pieces, literal + rest))
    }
}

fn format_string(call: &Call<'_>) -> Result<Kernel> {
    let (template, _) = <&Template>::bind(&call.arguments[0])?;
    let parameters = [vec![DataType::String], call.types().split_off(1)].concat();
    let kernel = Kernel::new(parameters, DataType::String, move |rows| {
        let columns: Vec<_> = (0..rows.arguments.len()).map(|index| rows.flat(index)).collect();
        let rows = &Rows { wanted: columns[0].validity.as_deref(), ..*rows };
        let templates = <&Template>::open(&template, rows, 0)?;
        let texts = write_rows(rows, |out, row| -> Result<()> {
            let Template(pieces, end) = <&Template>::get(&templates, row);
            for (literal, placeholder) in pieces {
                let index = placeholder.argument;
                let values = columns
                    .get(index)
                    .ok_or_else(|| Error::new(format!("the template needs a value number {index}")))?;
                out.extend_from_slice(literal.as_bytes());
                placeholder.write(out, values, row, rows.arguments[index].data_type(), rows.zone)?;
            }
            out.extend_from_slice(end.as_bytes());
            Ok(())
        })?;
        Ok(Flat { validity: columns[0].validity.clone(), ..texts })
    });
    Ok(kernel.sees_nulls().can_fail_if(true))
}

impl Placeholder {
    fn has(&self, flag: u8) -> bool {
        self.flags.bytes().any(|given| given == flag)
    }

    fn write(&self, out: &mut Out, values: &Flat, row: usize, data_type: &DataType, zone: &Zone) -> Result<()> {
        make_room(out, self.width + self.precision.unwrap_or(0))?;
        let (start, conversion) = (out.len(), self.conversion.to_ascii_lowercase());
        // Where zeros that pad a number go.
        let mut digits_start = None;
        match (conversion, &values.values) {
            (b'b', Values::Bool(flags)) => print::boolean(out, flags[row] && values.is_valid(row)),
            (b'b', _) => print::boolean(out, values.is_valid(row)),
            _ if conversion == b's' || !values.is_valid(row) => {
                print::value(out, values, row, data_type, zone, Notation::Cast);
                let mut starts = (start..out.len()).filter(|&at| out[at] as i8 >= -0x40);
                let end = self.precision.and_then(|kept| starts.nth(kept));
                out.truncate(end.unwrap_or(out.len()));
            }
            (b'c', Values::I64(codes))
                if data_type.is_integer()
                    && let Some(character) = char::from_u32(codes[row] as u32) =>
            {
                out.extend(character.encode_utf8(&mut [0; 4]).bytes());
            }
            (b'x' | b'o', Values::I64(numbers)) if let Some((_, greatest)) = data_type.integer_range() => {
                let bits = numbers[row] as u64 & (2 * greatest as u64 + 1);
                if conversion == b'x' {
                    write!(out, "{bits:x}")?
                } else {
                    write!(out, "{bits:o}")?
                }
                digits_start = Some(start);
            }
            (b'd', Values::I64(numbers)) if data_type.is_integer() => {
                digits_start = Some(self.number(out, numbers[row] < 0, numbers[row].into(), 0));
            }
            (b'f' | b'e', Values::F64(numbers)) if !numbers[row].is_finite() => {
                print::double(out, numbers[row], Notation::Cast)
            }
            (b'f' | b'e', Values::F64(numbers)) => {
                let (digits, scale) = shortest(numbers[row]);
                digits_start = Some(self.number(out, numbers[row].is_sign_negative(), digits.into(), scale));
            }
            (b'f' | b'e', _) if let Value::Decimal { unscaled, scale } = values.value(row, data_type) => {
                digits_start = Some(self.number(out, unscaled < 0, unscaled, scale.into()));
            }
            _ => {
                return Err(Error::new(format!(
                    "`%{}` does not take {}",
                    char::from(self.conversion),
                    upper(data_type)
                )));
            }
        }
        if self.conversion.is_ascii_uppercase() {
            let capitals = String::from_utf8_lossy(&out.split_off(start)).to_uppercase();
            out.extend(capitals.bytes());
        }
        let missing = self.width.saturating_sub(out[start..].iter().filter(|&&byte| byte as i8 >= -0x40).count());
        let (at, filler) = match digits_start {
            _ if self.has(b'-') => (out.len(), b' '),
            Some(digits_start) if self.has(b'0') => (digits_start, b'0'),
            _ => (start, b' '),
        };
        out.resize(out.len() + missing, filler);
        out[at..].rotate_right(missing);
        Ok(())
    }

    /// Appends a number with its sign, and tells where its digits start.
    fn number(&self, out: &mut Out, negative: bool, unscaled: i128, scale: i64) -> usize {
        let bracketed = negative && self.has(b'(');
        out.extend(if negative {
            Some(if bracketed { b'(' } else { b'-' })
        } else {
            b"+ ".iter().copied().find(|&flag| self.has(flag))
        });
        let (start, decimals) = (out.len(), self.precision.unwrap_or(6));
        match self.conversion {
            b'd' if !self.has(b',') => print::padded(out, unscaled.unsigned_abs() as u64, 1),
            b'd' => Layout::fixed(0, true).digits(out, unscaled, 0, Rounding::HalfUp),
            b'f' => Layout::fixed(decimals, self.has(b',')).digits(out, unscaled, scale, Rounding::HalfUp),
            _ => {
                let dropped = (i64::from(decimal::digit_count(unscaled)) - 1 - decimals as i64).max(0);
                let rounded = Rounding::HalfUp.shift(unscaled, -dropped).unwrap_or(0);
                let mantissa_scale = i64::from(decimal::digit_count(rounded)) - 1;
                let exponent = if unscaled == 0 { 0 } else { mantissa_scale + dropped - scale };
                Layout::fixed(decimals, false).digits(out, rounded, mantissa_scale, Rounding::HalfUp);
                out.extend([b'e', if exponent < 0 { b'-' } else { b'+' }]);
                print::padded(out, exponent.unsigned_abs(), 2);
            }
        }
        out.extend(bracketed.then_some(b')'));
        start
    }
}
