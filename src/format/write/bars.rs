//! Bars of block characters, for beside a table in a terminal.

/// A table that is fitted to its screen never cuts a column this narrow.
const WIDTH: f64 = 20.0;

const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

/// A bar for each value, all on one scale. Negative ones run left, and only zero and `None` have no length.
pub fn bars(values: &[Option<f64>]) -> Vec<String> {
    let values = Vec::from_iter(values.iter().map(|value| value.filter(|value| value.is_finite()).unwrap_or(0.0)));
    let largest = values.iter().fold(f64::MIN_POSITIVE, |largest, value| value.abs().max(largest));
    let reach = |sign: f64| values.iter().map(|value| sign * value / largest).fold(0.0, f64::max);
    let (low, high) = (reach(-1.0), reach(1.0));
    // Zero lies between two cells, which may cost each side a part of one.
    let cells_per_unit = if low > 0.0 && high > 0.0 { (WIDTH - 2.0) / (low + high) } else { WIDTH };
    let left = (low * cells_per_unit).ceil() as usize;
    let bar = |value: &f64| {
        let steps = |per_cell: f64| (value.abs() / largest * cells_per_unit * per_cell).round().max(1.0) as usize;
        match *value {
            0.0 => String::new(),
            // Of the blocks that keep to the right, only the half is in every font.
            ..0.0 => format!("{:>left$}", "▐".repeat(steps(2.0) % 2) + &"█".repeat(steps(2.0) / 2)),
            _ => " ".repeat(left) + &"█".repeat(steps(8.0) / 8) + EIGHTHS[steps(8.0) % 8],
        }
    };
    values.iter().map(bar).collect()
}
