//! Tables and JSON for a terminal. Much of the text comes from members, so control characters are never printed.

pub(super) use hyperfed_check::{is_unprintable, json_line};

pub(super) fn printable(text: &str) -> String {
    text.replace(is_unprintable, " ")
}

/// Aligned columns under a heading, or nothing if there are no rows.
pub(super) fn table<const N: usize>(heading: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    Table::new(heading).add(rows)
}

/// A table that can be printed in parts. A column never gets narrower, so later rows stay under their heading.
pub(super) struct Table<const N: usize> {
    /// `None` once it has been printed.
    heading: Option<[String; N]>,
    widths: [usize; N],
}

impl<const N: usize> Table<N> {
    pub(super) fn new(heading: [&str; N]) -> Self {
        Self { heading: Some(heading.map(str::to_owned)), widths: [0; N] }
    }

    /// The text of these rows. The heading comes with the first row.
    pub(super) fn add(&mut self, rows: impl Iterator<Item = [String; N]>) -> String {
        let shown = |cell: String| if cell.is_empty() { "-".to_owned() } else { printable(&cell) };
        let mut rows = rows.map(|row| row.map(shown)).peekable();
        let heading = self.heading.take_if(|_| rows.peek().is_some());
        let lines = Vec::from_iter(heading.into_iter().chain(rows));
        for line in &lines {
            self.widths.iter_mut().zip(line).for_each(|(width, cell)| *width = cell.chars().count().max(*width));
        }
        let pad = |(cell, width): (&String, usize)| cell.clone() + &" ".repeat(width + 2 - cell.chars().count());
        let line = |cells: &[String; N]| {
            String::from_iter(cells.iter().zip(self.widths).map(pad)).trim_end().to_owned() + "\n"
        };
        lines.iter().map(line).collect()
    }
}
