//! A JSON array of objects as tab-separated rows. Every row, field and digit stays.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

const MIN_ROWS: usize = 3;
const MAX_COLUMNS: usize = 64;

type Object<'a> = BTreeMap<String, &'a RawValue>;

/// Takes the array alone, or as the only field of an object, which is how `aws` prints it.
pub(in crate::engine::rtk) fn structured_table(text: &str) -> Option<String> {
    let (name, array) = match text.trim_start().as_bytes().first()? {
        b'[' => (String::new(), text),
        b'{' => {
            let mut fields: Object<'_> = serde_json::from_str(text).ok()?;
            let (name, array) = fields.pop_first().filter(|_| fields.is_empty())?;
            (format!("{name:?}: "), array.get())
        }
        _ => return None,
    };
    let rows: Vec<Object<'_>> = serde_json::from_str(array).ok()?;
    let mut columns: Vec<&str> = Vec::new();
    for row in &rows {
        let mut fields: Vec<_> = row.iter().filter(|(key, _)| !columns.contains(&key.as_str())).collect();
        // The order of the text, which the map has lost.
        fields.sort_by_key(|(_, value)| value.get().as_ptr());
        columns.extend(fields.into_iter().map(|(key, _)| key.as_str()));
        if columns.len() > MAX_COLUMNS {
            return None;
        }
    }
    if rows.len() < MIN_ROWS || columns.is_empty() || columns.iter().any(|key| key.contains(char::is_control))
    {
        return None;
    }
    let mut out =
        format!("[{name}JSON array of {} objects, tab-separated]\n{}\n", rows.len(), columns.join("\t"));
    for row in &rows {
        let cells: Vec<String> =
            columns.iter().map(|key| row.get(*key).map(|value| cell(value)).unwrap_or_default()).collect();
        out.extend([&cells.join("\t"), "\n"]);
    }
    (out.len() < text.len()).then_some(out)
}

/// A string loses its quotes unless it would then read as something else. An absent field is an empty cell.
fn cell(value: &RawValue) -> String {
    let json = value.get();
    let bare = json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).filter(|inner| {
        !inner.is_empty()
            && inner.trim() == *inner
            && !inner.contains('\\')
            && serde_json::from_str::<&RawValue>(inner).is_err()
    });
    // JSON has no raw line break or tab inside a string, so these are all layout.
    bare.map_or_else(|| json.lines().map(str::trim).collect::<String>().replace('\t', " "), str::to_owned)
}
