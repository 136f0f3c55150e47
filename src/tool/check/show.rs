//! Puts inputs and differences into words.

use super::input::{Input, Way};
use super::judge::{Difference, Judgement, judge};
use super::protocol::{End, Outcome, Span};
use super::shape::{Column, Element, Region, Role, Setting, Shape};

/// An array is cut short after this many runs of equal values.
const MOST_RUNS: usize = 100;

fn value(element: Element, bits: u64) -> String {
    let spare = 64 - element.bits();
    match element.number(bits) {
        _ if !element.float => ((bits << spare) as i64 >> spare).to_string(),
        number if number.is_nan() => format!("NaN({bits:#x})"),
        number if element.bytes == 4 => format!("{:?}", number as f32),
        number => format!("{number:?}"),
    }
}

fn list(element: Element, values: &[u64]) -> String {
    let run = |run: &[u64]| match (value(element, run[0]), run.len()) {
        (text, length @ 1..=3) => vec![text; length].join(", "),
        (text, length) => format!("{text} ({length} times)"),
    };
    let mut runs: Vec<String> = values.chunk_by(|a, b| a == b).take(MOST_RUNS + 1).map(run).collect();
    runs.get_mut(MOST_RUNS).into_iter().for_each(|last| *last = "...".into());
    format!("{element} [{}]", runs.join(", "))
}

fn read(tape: &[u8], element: Element, offset: i64) -> u64 {
    let bytes: Vec<u8> = (offset..offset + 8).map(|at| tape[at.rem_euclid(tape.len() as i64) as usize]).collect();
    element.read(&bytes).unwrap_or(0)
}

/// The type of the value that holds the byte at `offset`, and where that value starts.
fn element_at(region: &Region, offset: i64) -> Option<(Element, i64)> {
    let within = |column: &Column, start: i64| {
        let into = (offset - start).checked_rem_euclid(column.stride as i64).unwrap_or(offset - start);
        (0..column.element.bytes.into()).contains(&into).then_some((column.element, offset - into))
    };
    region.columns.iter().rev().find_map(|column| column.offsets.iter().find_map(|&start| within(column, start)))
}

/// One line for each argument that is not a plain pointer, and for each array that the original touched.
pub fn input(shape: &Shape, input: &Input, outcome: &Outcome) -> Vec<String> {
    let pointer_at =
        |buffer, offset| input.pointers.iter().find(|pointer| (pointer.buffer, pointer.offset) == (buffer, offset));
    let describe = |buffer: usize, element, offset| match pointer_at(buffer, offset) {
        Some(pointer) if pointer.target_offset == 0 => shape.regions[pointer.target].name.clone(),
        Some(pointer) => format!("{} + {} bytes", shape.regions[pointer.target].name, pointer.target_offset),
        None => value(element, read(&input.buffers[buffer].tape, element, offset)),
    };
    let mut lines = Vec::new();
    for slot in &shape.parameters {
        let offsets = (slot.offset..slot.offset + slot.size).map(|offset| offset as i64);
        let starts =
            offsets.filter_map(|offset| element_at(&shape.regions[0], offset).filter(|found| found.1 == offset));
        let text = starts.map(|(element, offset)| describe(0, element, offset)).collect::<Vec<_>>().join(", ");
        lines.extend((text != slot.name).then(|| format!("{} = {text}", slot.name)));
    }
    for (index, region) in shape.regions.iter().enumerate().skip(1) {
        let (touched, name) = (&outcome.spans[index].touched, &region.name);
        let tape = &input.buffers[index].tape;
        let uniform =
            region.is_plain() && region.columns.iter().all(|column| column.element == region.columns[0].element);
        let array = |element: Element, start: i64, stride: u64| {
            let first = touched.start + (start - touched.start).rem_euclid(stride as i64);
            let values: Vec<u64> =
                (first..touched.end).step_by(stride as usize).map(|at| read(tape, element, at)).collect();
            let from = if first == 0 { String::new() } else { format!(" from byte {first}") };
            let every =
                if stride == u64::from(element.bytes) { String::new() } else { format!(" every {stride} bytes") };
            (!values.is_empty()).then(|| format!("{name}{from}{every}: {}", list(element, &values)))
        };
        match region.columns.first() {
            None => lines.extend(array(Element::BYTE, 0, 1)),
            Some(column) if uniform => {
                lines.extend(array(column.element, column.offsets[0], column.element.bytes.into()))
            }
            Some(_) => {
                for (column, &offset) in
                    region.columns.iter().flat_map(|column| column.offsets.iter().map(move |offset| (column, offset)))
                {
                    lines.extend(match column.stride {
                        0 => Some(format!("{name} at byte {offset}: {}", describe(index, column.element, offset))),
                        stride => array(column.element, offset, stride),
                    });
                }
            }
        }
    }
    lines.extend(
        input.is_hollow.then(|| "what the original does not touch: all bits set, and whole pages unmapped".into()),
    );
    lines
}

/// The numbers that are no array's elements, as every call in this way has them.
pub fn arguments(shape: &Shape, way: &Way) -> Vec<String> {
    let mut lines = Vec::new();
    for (index, region) in shape.regions.iter().enumerate() {
        for column in region.columns.iter().filter(|column| column.stride == 0) {
            let text = match column.role {
                Role::Size(size) => match way.settings[size] {
                    Setting::Length => "length".into(),
                    Setting::Half => "length / 2".into(),
                    Setting::Fixed(number) => number.to_string(),
                    Setting::Width(number) => format!("{number} (the width)"),
                },
                Role::Range { first, count: 1 } => value(column.element, first),
                Role::Range { .. } | Role::Data | Role::Flag if index == 0 => "random".into(),
                _ => continue,
            };
            for &offset in &column.offsets {
                let slot = shape.parameters.iter().rfind(|slot| index == 0 && slot.offset as i64 <= offset);
                let name = slot.map_or_else(|| format!("{} at byte {offset}", region.name), |slot| slot.name.clone());
                lines.push(((index, offset), format!("{name} = {text}")));
            }
        }
    }
    lines.sort();
    lines.into_iter().map(|(_, line)| line).collect()
}

/// How the versions differ on an input on which they do.
pub fn difference(shape: &Shape, outcome: &Outcome) -> String {
    let judgement = judge(shape, outcome);
    if matches!(judgement, Judgement::Differs(Difference::Stray)) || outcome.after == End::Strayed {
        return format!("the new code {}", End::Strayed.describe());
    }
    let Judgement::Differs(Difference::Byte { buffer, offset }) = judgement else {
        let (before, after) = (outcome.before.describe(), outcome.after.describe());
        let why =
            if outcome.after == End::Faulted { ", as it would by going outside what the original touches" } else { "" };
        return format!("the original {before}, but the new code {after}{why}");
    };
    let (region, span, images) = (&shape.regions[buffer], &outcome.spans[buffer], &outcome.images[buffer]);
    let result = shape.result.as_ref().filter(|slot| buffer == 0 && offset >= slot.offset as i64);
    let (element, start) = element_at(region, offset)
        .filter(|(_, start)| span.compared.contains(start))
        .unwrap_or((Element::BYTE, offset));
    let place = match result {
        Some(slot) if slot.offset as i64 == start => slot.name.clone(),
        Some(slot) => format!("{} at byte {}", slot.name, start - slot.offset as i64),
        None => format!("{} at byte {start}", region.name),
    };
    let text = |image: &[u8]| {
        let bits = element.read(&image[(start - span.compared.start) as usize..]).unwrap_or(0);
        let within = |other: &&Span| other.compared.contains(&(bits as i64).wrapping_sub(other.origin));
        match shape
            .regions
            .iter()
            .zip(&outcome.spans)
            .skip(1)
            .find(|(_, span)| element == Element::WORD && within(span))
        {
            Some((target, span)) => format!("{} + {} bytes", target.name, bits as i64 - span.origin),
            None => value(element, bits),
        }
    };
    format!("{place} was {}, and is now {}", text(&images.before), text(&images.after))
}
