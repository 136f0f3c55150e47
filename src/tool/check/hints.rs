//! `--args`: what the user says of each parameter, where the guess is wrong.

use super::shape::{Column, Element, Role, Setting, Shape};
use std::{fmt, str::FromStr};

/// What one parameter is.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Hint {
    /// `_`: whatever the code suggests.
    Inferred,
    /// `len`: the number of elements.
    Length,
    /// `width`: the second size of a nest.
    Width,
    /// `any`: a value like those in an array.
    Any,
    /// `7`, `0.5` or `null`: this value.
    Exactly(f64),
    /// `1..8`: an integer from the first to the last.
    Between(i64, i64),
    /// `f32[]`: an array of any such values.
    Array(Element),
    /// `mask8[]`: an array of zeros and ones.
    Mask(Element),
    /// `index32[]`: an array of positions below the length.
    Indexes(Element),
    /// `end`: the end of the array before it.
    End,
}

impl FromStr for Hint {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let array = || {
            let name = text.strip_suffix("[]")?;
            let (kind, bits) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
            let bytes = bits.parse::<u8>().ok().filter(|bits| matches!(bits, 8 | 16 | 32 | 64))? / 8;
            let element = Element { bytes, float: kind == "f" };
            match kind {
                "i" | "u" => Some(Self::Array(element)),
                "f" if bytes >= 4 => Some(Self::Array(element)),
                "mask" => Some(Self::Mask(element)),
                "index" => Some(Self::Indexes(element)),
                _ => None,
            }
        };
        let range = || {
            let (first, last) = text.split_once("..")?;
            let (first, last) = (first.parse().ok()?, last.parse().ok()?);
            (first <= last).then_some(Self::Between(first, last))
        };
        let hint = match text {
            "_" => Some(Self::Inferred),
            "len" => Some(Self::Length),
            "width" => Some(Self::Width),
            "any" => Some(Self::Any),
            "null" => Some(Self::Between(0, 0)),
            "end" => Some(Self::End),
            _ => {
                let whole = text.parse().ok().map(|number| Self::Between(number, number));
                whole.or_else(|| text.parse().ok().map(Self::Exactly)).or_else(range).or_else(array)
            }
        };
        hint.ok_or_else(|| {
            "expected _, len, width, any, end, null, a number, FIRST..LAST, or an array such as f32[]".into()
        })
    }
}

impl fmt::Display for Hint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Inferred => write!(out, "_"),
            Self::Length => write!(out, "len"),
            Self::Width => write!(out, "width"),
            Self::Any => write!(out, "any"),
            Self::End => write!(out, "end"),
            Self::Exactly(number) => write!(out, "{number:?}"),
            Self::Between(first, last) => write!(out, "{first}..{last}"),
            Self::Array(element) => write!(out, "{element}[]"),
            Self::Mask(element) => write!(out, "mask{}[]", element.bits()),
            Self::Indexes(element) => write!(out, "index{}[]", element.bits()),
        }
    }
}

/// Overrides the guesses about the leading parameters.
pub fn apply(shape: &mut Shape, hints: &[Hint]) -> Result<(), String> {
    if hints.len() > shape.parameters.len() {
        return Err(format!("{} arguments are stated, but it takes {}", hints.len(), shape.parameters.len()));
    }
    let mut last_array = None;
    for (slot, &hint) in shape.parameters.clone().iter().zip(hints) {
        let offset = slot.offset as i64;
        let columns = &mut shape.regions[0].columns;
        let Some(found) = columns.iter().position(|column| column.offsets.contains(&offset)) else { continue };
        let Column { element, role: guess, .. } = columns[found];
        let wrong = |what: &str| format!("{} is not {what}", slot.name);
        let mut size = |setting| {
            shape.sizes.push(vec![setting]);
            shape.sizes.len() - 1
        };
        let pointed = if let Role::Pointer { region, .. } = guess { Some(region) } else { None };
        let role = match hint {
            Hint::Inferred => guess,
            Hint::Any => Role::Data,
            Hint::Exactly(number) => Role::Range { first: element.nearest(number), count: 1 },
            Hint::Between(first, last) if element.float && first == last => {
                Role::Range { first: element.nearest(first as f64), count: 1 }
            }
            Hint::Length | Hint::Width | Hint::Between(..) if element.float => return Err(wrong("an integer")),
            Hint::Length => Role::Size(size(Setting::Length)),
            Hint::Width => Role::Size(size(Setting::Width(3))),
            Hint::Between(first, last) => {
                Role::Range { first: first as u64, count: last.abs_diff(first).saturating_add(1) }
            }
            Hint::End => Role::End { region: last_array.ok_or_else(|| wrong("behind an array"))? },
            Hint::Array(element) | Hint::Mask(element) | Hint::Indexes(element) => {
                let region = pointed.ok_or_else(|| wrong("a pointer to an array"))?;
                let role = match hint {
                    Hint::Mask(_) => Role::Range { first: 0, count: 2 },
                    Hint::Indexes(_) => Role::Index { size: size(Setting::Length) },
                    _ => Role::Data,
                };
                shape.regions[region].columns =
                    vec![Column { element, role, offsets: vec![0], stride: element.bytes.into() }];
                Role::Pointer { region, optional: false }
            }
        };
        last_array = pointed.filter(|_| hint != Hint::End).or(last_array);
        let columns = &mut shape.regions[0].columns;
        columns[found].offsets.retain(|&other| other != offset);
        columns.retain(|column| !column.offsets.is_empty());
        columns.push(Column { element, role, offsets: vec![offset], stride: 0 });
    }
    Ok(())
}
