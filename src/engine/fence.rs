//! Whether a line of Markdown is inside a fenced code block.

/// Follows a text line by line.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Fence {
    /// The character and the length of the fence that is open.
    open: Option<(u8, usize)>,
}

impl Fence {
    /// Takes the next line, and says whether it is part of a block, its fences included.
    pub(super) fn holds(&mut self, line: &str) -> bool {
        let line = line.trim().as_bytes();
        let mark = line.first().copied().filter(|byte| matches!(byte, b'`' | b'~'));
        let length = line.iter().take_while(|byte| Some(**byte) == mark).count();
        let was_open = self.open.is_some();
        self.open = match self.open {
            Some((opener, least)) => {
                self.open.filter(|_| mark != Some(opener) || length < least || length < line.len())
            }
            None => {
                mark.filter(|_| length >= 3 && !line[length..].contains(&b'`')).map(|mark| (mark, length))
            }
        };
        was_open || self.open.is_some()
    }

    pub(super) fn is_open(self) -> bool {
        self.open.is_some()
    }
}
