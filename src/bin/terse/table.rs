//! Plain-text tables.

use std::fmt;

/// The first column is set left, the others right.
pub(crate) struct Table<const COLUMNS: usize>(Vec<[String; COLUMNS]>);

impl<const COLUMNS: usize> Table<COLUMNS> {
    pub(crate) fn new(heading: [&str; COLUMNS]) -> Self {
        Self(vec![heading.map(str::to_owned)])
    }

    pub(crate) fn row(&mut self, cells: [String; COLUMNS]) {
        self.0.push(cells);
    }
}

impl<const COLUMNS: usize> fmt::Display for Table<COLUMNS> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widths: [usize; COLUMNS] = std::array::from_fn(|column| {
            self.0.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
        });
        for row in &self.0 {
            for (column, (cell, width)) in row.iter().zip(widths).enumerate() {
                if column == 0 { write!(f, "{cell:<width$}") } else { write!(f, "   {cell:>width$}") }?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
