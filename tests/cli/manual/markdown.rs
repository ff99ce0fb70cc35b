//! Reads the code and the links of a page.

use std::path::Path;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub struct Block {
    /// All that follows the opening fence; empty for an indented block.
    pub kind: String,
    pub text: String,
    pub line: usize,
}

#[derive(Default)]
pub struct Page {
    /// From the crate's root.
    pub path: String,
    pub blocks: Vec<Block>,
    pub inline_code: Vec<String>,
    pub links: Vec<String>,
    pub anchors: Vec<String>,
}

impl Page {
    pub fn all() -> Vec<Self> {
        let docs = walkdir::WalkDir::new(Path::new(ROOT).join("docs")).sort_by_file_name().into_iter();
        let paths = docs.map(|file| file.unwrap().path().strip_prefix(ROOT).unwrap().display().to_string());
        let pages = paths.filter(|path| path.ends_with(".md")).chain(["README.md".into()]);
        pages.map(|path| Self::read(&path)).collect()
    }

    pub fn read(path: &str) -> Self {
        Self::parse(path, &std::fs::read_to_string(Path::new(ROOT).join(path)).unwrap())
    }

    pub fn parse(path: &str, source: &str) -> Self {
        let mut page = Self { path: path.into(), ..Self::default() };
        // The text since the last code block or heading began.
        let mut text = String::new();
        for (event, span) in Parser::new_ext(source, Options::ENABLE_TABLES).into_offset_iter() {
            match event {
                Event::Start(Tag::CodeBlock(kind)) => {
                    let kind =
                        if let CodeBlockKind::Fenced(info) = kind { info.to_string() } else { "".into() };
                    let line = source[..span.start].matches('\n').count() + 1;
                    page.blocks.push(Block { kind, text: String::new(), line });
                    text.clear();
                }
                Event::End(TagEnd::CodeBlock) => page.blocks.last_mut().unwrap().text = text.clone(),
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&text)),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.to_string());
                }
                Event::Text(more) => text += &more,
                Event::Code(code) => {
                    text += &code;
                    page.inline_code.push(code.to_string());
                }
                _ => {}
            }
        }
        page
    }
}

/// As GitHub names a heading.
fn anchor(heading: &str) -> String {
    heading.to_lowercase().replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
}

impl Block {
    /// A shell block's commands: one to a line, unless the line ends in a backslash.
    pub fn commands(&self) -> Vec<String> {
        let joined = self.text.replace("\\\n", "");
        let lines = joined.lines().map(str::trim);
        lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(str::to_owned).collect()
    }
}
