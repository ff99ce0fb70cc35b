//! Prints the model's verdict on each word of each line of standard input, for `compare_slm.py`.

use std::time::Instant;

use tower_terse::engine::Slm;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let slm = Slm::load(None)?;
    slm.judge("The first run builds tables that later runs share.", 0.5)?;
    for paragraph in std::io::stdin().lines() {
        let (paragraph, start) = (paragraph?, Instant::now());
        let verdicts = slm.judge(&paragraph, 0.5)?;
        let seconds = start.elapsed().as_secs_f64();
        let words: Vec<_> = verdicts.into_iter().map(|word| (&paragraph[word.range], word.kept)).collect();
        println!("{}", serde_json::json!({"words": words, "seconds": seconds}));
    }
    Ok(())
}
