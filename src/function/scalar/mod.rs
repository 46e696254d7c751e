//! The scalar functions and operators, a family in each file.

pub mod arithmetic;
pub mod compare;
mod exact;
mod interval;
pub mod syntax;
