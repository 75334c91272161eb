//! Where a report goes, a part at a time, so that a large one is never held whole.

use std::borrow::Cow;

use anyhow::Result;
use rayon::prelude::*;

/// Items in one part, and parts in memory at once.
const PART: usize = 32;
const PARTS: usize = 32;

pub struct Sink<'a> {
    pub(super) out: &'a mut dyn FnMut(&str) -> Result<()>,
    /// How the format can spell `[` so that a CI runner does not see one.
    pub(super) bracket: &'static str,
}

/// GitHub's runner obeys `##[command]`, and Azure's `##vso[command]`, wherever they stand in a line of the log.
pub fn defuse<'a>(text: &'a str, bracket: &str) -> Cow<'a, str> {
    if !text.contains("##") {
        return text.into();
    }
    text.replace("##[", &format!("##{bracket}")).replace("##vso[", &format!("##vso{bracket}")).into()
}

impl Sink<'_> {
    pub fn put(&mut self, text: &str) -> Result<()> {
        (self.out)(&defuse(text, self.bracket))
    }

    /// Renders items in parallel, and puts them out in order with `between` between them.
    pub fn each<T: Sync>(&mut self, items: &[T], between: &str, render: impl Fn(&T) -> String + Sync) -> Result<()> {
        let part = |items: &[T]| items.iter().map(&render).collect::<Vec<_>>().join(between);
        if items.len() <= PART {
            return self.put(&part(items));
        }
        for (at, items) in items.chunks(PART * PARTS).enumerate() {
            self.put(if at == 0 { "" } else { between })?;
            self.put(&items.par_chunks(PART).map(part).collect::<Vec<_>>().join(between))?;
        }
        Ok(())
    }

    /// A JSON document whose empty array `key` gets these items, one to a line.
    pub fn json<T: Sync>(
        &mut self,
        document: &str,
        key: &str,
        items: &[T],
        render: impl Fn(&T) -> String + Sync,
    ) -> Result<()> {
        let array = format!("\"{key}\": [");
        let (before, after) = document.split_at(document.find(&array).map_or(0, |at| at + array.len()));
        let line = if items.is_empty() { "" } else { "\n    " };
        self.put(&format!("{before}{line}"))?;
        self.each(items, ",\n    ", render)?;
        self.put(&format!("{}{after}\n", line.strip_suffix("  ").unwrap_or(line)))
    }
}
