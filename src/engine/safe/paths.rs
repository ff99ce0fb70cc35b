//! A long path that already stands whole in the same result or its call, as `…/name`.

use hashbrown::HashMap;

use crate::block::{Block, Tool};

/// What the folders must be long enough to be worth leaving out.
const MIN_FOLDER_BYTES: usize = 32;
/// A table, since the kind of the next byte is too hard to predict for branches.
static IN_PATH: [bool; 256] = {
    let (mut table, mut byte) = ([true; 256], 0_u8);
    while byte.is_ascii() {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'/' | b'.' | b'_' | b'-' | b'@' | b'+' | b'~');
        byte += 1;
    }
    table
};

/// A name is used only while one path so far ends with it.
pub(super) fn shorten_repeats(text: &str) -> Option<String> {
    let mut known: HashMap<&str, Option<&str>> = HashMap::new();
    let mut out = String::new();
    let (mut done, mut end, mut is_open) = (0, 0, false);
    let in_path = |byte: &u8| IN_PATH[usize::from(*byte)];
    let bytes = text.as_bytes();
    while let Some(slash) = memchr::memchr(b'/', &bytes[end..]).map(|at| end + at) {
        let start = slash - bytes[end..slash].iter().rev().take_while(|byte| in_path(byte)).count();
        // It may be the end of a path with brackets or spaces in it.
        let is_partial = match bytes[start] {
            b'/' => text[..start].ends_with([')', ']', '}']),
            _ => is_open && !text[end..start].contains(['\n', ':', ',']),
        };
        end = slash + bytes[slash..].iter().take_while(|byte| in_path(byte)).count();
        let path = &text[start..end];
        let name = &path[path.rfind('/').unwrap_or(0)..];
        is_open = !name.contains('.');
        match known.get_mut(name) {
            // Neither an address nor words joined by slashes are a path.
            _ if path.starts_with("//") || name.len() < 4 => {}
            _ if !path.starts_with(['/', '.', '~']) && !name.contains('.') => {}
            _ if is_partial => _ = known.insert(name, None),
            Some(Some(first)) if *first == path && path.len() - name.len() >= MIN_FOLDER_BYTES => {
                out.extend([&text[done..start], "…", name]);
                done = end;
            }
            Some(first) => _ = first.take_if(|first| *first != path),
            None => _ = known.insert(name, Some(path)),
        }
    }
    (done > 0).then(|| out + &text[done..])
}

/// The call's own path in the sentence with which an edit tool confirms its work.
pub(super) fn shorten_echo(block: &Block, text: &str) -> Option<String> {
    let path = block.call().filter(|call| call.tool() == Tool::Edit && !block.failed())?.path()?;
    let name = &path[path.rfind(['/', '\\']).filter(|&at| at >= MIN_FOLDER_BYTES / 2)?..];
    let (before, after) =
        text.split_once(path).filter(|(before, _)| before.ends_with(' ') && !before.contains('\n'))?;
    Some([before, "…", name, after].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_shortened_only_while_its_name_is_unambiguous() {
        let (a, b) =
            ("/home/app/projects/shop/src/orders/index.ts", "/home/app/projects/shop/src/refunds/index.ts");
        let text = format!("at {a}:1\nat ({a}:2)\nat {b}:3\nat {a}:4\n");
        assert_eq!(
            shorten_repeats(&text).unwrap(),
            format!("at {a}:1\nat (…/index.ts:2)\nat {b}:3\nat {a}:4\n")
        );
    }

    #[test]
    fn the_end_of_a_path_is_not_taken_for_a_whole_one() {
        let end = "/settings/notifications/channels/email/page.tsx";
        for [a, b] in [["app/(shop)", "app/(admin)"], ["/home/ann/My Apps", "/home/bob/My Apps"]] {
            assert_eq!(shorten_repeats(&format!("{a}{end}\n{b}{end}\n")), None);
        }
    }

    #[test]
    fn words_joined_by_slashes_stay() {
        assert_eq!(
            shorten_repeats(&"hide strategy/pass_at_k/pass_all/mean_score/confidence\n".repeat(2)),
            None
        );
    }
}
