//! Cuts the input into lines of a bounded length.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use crate::blocking::Blocking;

const BUFFER_BYTES: usize = 64 << 10;
/// Windows editors and PowerShell put it before the text.
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(crate) struct Input {
    reader: BufReader<Blocking<File>>,
    /// How much of a line's start is kept. It is more than any line that the server takes.
    kept_bytes: usize,
}

impl Input {
    pub(crate) fn new(file: File, max_line_bytes: usize) -> Self {
        let reader = BufReader::with_capacity(BUFFER_BYTES, Blocking(file));
        Self { reader, kept_bytes: max_line_bytes.saturating_add(BUFFER_BYTES) }
    }

    /// Reads the next line that is not blank into `line`, without its line end. It says `false` at the end of input.
    ///
    /// Of a line that is far too long, it keeps the start and the end, where the server looks for the id.
    pub(crate) fn read(&mut self, line: &mut Vec<u8>) -> io::Result<bool> {
        loop {
            line.clear();
            line.shrink_to(BUFFER_BYTES);
            while self.reader.by_ref().take(BUFFER_BYTES as u64).read_until(b'\n', line)? > 0
                && !line.ends_with(b"\n")
            {
                if line.len().saturating_sub(self.kept_bytes) > BUFFER_BYTES {
                    line.drain(self.kept_bytes..line.len() - BUFFER_BYTES);
                }
            }
            if line.is_empty() {
                return Ok(false);
            }
            line.truncate(line.trim_ascii_end().len());
            if !line.is_empty() && line != BYTE_ORDER_MARK {
                return Ok(true);
            }
        }
    }
}
