//! Puts the figures that users need into `docs/performance.md`. The rest is only printed.

use crate::report::{Section, Table};
use crate::tools::repository;
use anyhow::{Context, Result};
use std::fs;

const PAGE: &str = "docs/performance.md";

/// The section that the page shows whole.
const WHOLE: &str = "machine";

/// A table of the page that gathers what some goals reached.
struct Summary {
    name: &'static str,
    header: [&'static str; 2],
    /// Each line's title, and the `what` of its goal.
    lines: &'static [(&'static str, &'static str)],
}

const SUMMARIES: [Summary; 3] = [
    Summary {
        name: "speed",
        header: ["against", "geometric mean, and the worst kernel"],
        lines: &[
            ("the fastest of clang 22, clang 23 and GCC 16", "the fastest compiler, on inner keys"),
            ("the fastest of argminmax, NumPy and OpenBLAS", "the fastest library, on inner keys"),
            ("the limit", "against the limit, n = 4096"),
            ("the limit, 64M keys", "against the limit, n = 64M"),
            ("stock, sorted keys in the worse direction", "against stock, sorted data"),
            ("stock, both with only SSE2", "against stock, x86-64"),
            ("stock, 256 keys", "against stock, n = 256"),
            ("stock, 16 keys", "against stock, n = 16"),
            ("stock, 4 keys", "against stock, n = 4"),
        ],
    },
    Summary {
        name: "cost",
        header: ["cost", "geometric mean, and the worst case"],
        lines: &[
            ("the pass's share of `clang -O2` on large files", "compile time, of `clang -O2`"),
            ("the pass's time for one loop", "compile time of the pass, for a loop of `core.c`"),
            ("bytes added for one loop, AVX2", "code added to a plain loop"),
            ("added for loops that a profile shows to be cold", "code added to cold loops"),
        ],
    },
    Summary {
        name: "modelled",
        header: ["modelled, not timed", "geometric mean, and the worst kernel"],
        lines: &[
            ("`x86-64-v4` against argvec's AVX2, on Ice Lake", "x86-64-v4 against AVX2, modelled"),
            ("`znver4` against argvec's AVX2, on Zen 4", "znver4 against AVX2, modelled"),
            ("NEON against the limit, on Neoverse N1", "neoverse-n1 against the limit, modelled"),
            ("NEON against the limit, on Neoverse V2", "neoverse-v2 against the limit, modelled"),
        ],
    },
];

impl Summary {
    fn text(&self, sections: &[Section]) -> Result<String> {
        let mut table = Table::new(self.header);
        for &(title, what) in self.lines {
            let mut goals = sections.iter().flat_map(|section| section.goals.iter().map(move |goal| (section, goal)));
            let (section, goal) =
                goals.find(|entry| entry.1.what == what).with_context(|| format!("no row measures {what:?}"))?;
            let caveat = if section.is_partial { "; **incomplete**" } else { "" };
            table.rows.push(vec![title.into(), format!("{}{caveat}", goal.reached)]);
        }
        Ok(table.to_string())
    }
}

/// Replaces what lies between `<!-- name -->` and the next `<!-- end -->`.
fn fill(page: &mut String, name: &str, text: &str) -> Result<()> {
    let marker = format!("<!-- {name} -->");
    let start = page.find(&marker).with_context(|| format!("{PAGE} lacks {marker}"))? + marker.len();
    let length = page[start..].find("<!-- end -->").with_context(|| format!("{PAGE} does not end {marker}"))?;
    page.replace_range(start..start + length, &format!("\n{text}"));
    Ok(())
}

/// Replaces the page's tables and its plot with those of a full run, and leaves the prose.
pub fn write(sections: &[Section]) -> Result<()> {
    let path = repository(PAGE);
    let mut page = fs::read_to_string(&path).context(PAGE)?;
    for section in sections.iter().filter(|section| section.name == WHOLE) {
        fill(&mut page, &section.name, &section.text)?;
    }
    for summary in &SUMMARIES {
        fill(&mut page, summary.name, &summary.text(sections)?)?;
    }
    if let Some(plot) = sections.iter().find_map(|section| section.plot.as_ref()) {
        fs::write(path.with_extension("svg"), plot)?;
    }
    Ok(fs::write(path, page)?)
}
