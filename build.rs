//! Embeds the data in `filters/`.

fn main() {
    println!("cargo::rerun-if-changed=filters");
}
