//! What binding learns about each part of a syntax tree, for whoever goes on to rewrite that tree.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use crate::catalog::Relation;
use crate::column::DataType;
use crate::error::{Span, SqlText};

#[derive(Default)]
pub struct Findings {
    /// By the span of an expression.
    pub types: BySpan<DataType>,
    /// By the span of a name or file in FROM. A WITH query's name has none.
    pub relations: BySpan<Relation>,
    /// By the span of a view's query, the names of the view's columns.
    pub columns: BySpan<Vec<String>>,
    /// The places where text meets a number under Hive's loose rules, and the type in which they meet.
    pub meetings: RefCell<Vec<(Span, DataType)>>,
}

/// Spans are all equal, so this goes by where they lie.
pub struct BySpan<T>(RefCell<HashMap<(*const SqlText, Range<usize>), T>>);

impl<T> Default for BySpan<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T: Clone> BySpan<T> {
    pub fn insert(&self, span: &Span, found: T) {
        self.0.borrow_mut().insert((Arc::as_ptr(&span.source), span.range.clone()), found);
    }

    pub fn get(&self, span: &Span) -> Option<T> {
        self.0.borrow().get(&(Arc::as_ptr(&span.source), span.range.clone())).cloned()
    }
}
