//! The end of a program's output, which says why it failed.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read};

const KEPT_LINES: usize = 6;
const LONGEST_LINE: u64 = 500;

/// Reads a program's output to its end, since a full pipe would freeze it, and gives the last lines that
/// are worth keeping.
pub fn output_tail(output: impl Read, mut is_worth_keeping: impl FnMut(&str) -> bool) -> String {
    let (mut reader, mut tail, mut bytes) = (BufReader::new(output), VecDeque::new(), Vec::new());
    while (&mut reader).take(LONGEST_LINE).read_until(b'\n', &mut bytes).is_ok_and(|read| read > 0) {
        let line = String::from_utf8_lossy(&std::mem::take(&mut bytes)).trim().to_owned();
        if !line.is_empty() && is_worth_keeping(&line) {
            tail.push_back(line);
            tail.drain(..tail.len().saturating_sub(KEPT_LINES));
        }
    }
    Vec::from(tail).join("\n")
}
