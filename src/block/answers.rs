//! Results that hold the user's own words, which are neither reformatted nor aged.

use super::Call;

const ASKING_TOOLS: [&str; 5] = ["askuser", "ask_user", "ask_followup", "question", "user_input"];
/// What Claude Code puts before the reason for refusing a call, and how far in that can stand.
const REFUSAL: &str = "the user said:";
const REFUSAL_WITHIN: usize = 400;
/// What Cline and its forks put after the user's words.
const CLOSERS: [&str; 3] = ["</feedback>", "</answer>", "</user_message>"];

pub(super) fn quotes_user(call: Option<&Call>, text: &str) -> bool {
    call.is_some_and(|call| call.is_other_named(&ASKING_TOOLS))
        || text[..text.floor_char_boundary(REFUSAL_WITHIN)].contains(REFUSAL)
        || CLOSERS.iter().any(|closer| text.trim_end().ends_with(closer))
}
