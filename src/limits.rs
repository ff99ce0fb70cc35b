//! Range checks for settings.

use std::fmt::Display;
use std::ops::RangeInclusive;

/// On failure, the field and what is wrong with it.
pub(crate) type Checked = Result<(), (String, String)>;

pub(crate) fn within<T: PartialOrd + Display>(field: &str, value: T, range: RangeInclusive<T>) -> Checked {
    if range.contains(&value) {
        Ok(())
    } else {
        Err((field.to_owned(), format!("{value} is not between {} and {}", range.start(), range.end())))
    }
}
