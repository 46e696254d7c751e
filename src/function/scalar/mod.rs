//! The scalar functions and operators, a family in each public file.

pub mod arithmetic;
pub mod array;
pub mod array_set;
pub mod compare;
pub mod date_convert;
pub mod date_math;
pub mod date_part;
pub mod encode;
mod exact;
pub mod format;
mod interval;
mod java_regex;
pub mod json;
mod like;
mod lists;
mod matcher;
pub mod math;
pub mod regexp;
pub mod round;
pub mod search;
mod sequence;
pub mod substring;
pub mod syntax;
pub mod text;
