//! Folds the many accesses to one region into a few columns.

use super::flow::Steps;
use super::shape::{Column, Element, Region, Role};
use std::collections::BTreeMap;

/// A column that starts more records than this into its region is an array of its own, behind other members.
const NEAR: u64 = 4;

/// One access.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub steps: Steps,
    pub element: Element,
    pub role: Role,
}

impl Field {
    /// Whether the values of this repeating field can serve for `other` too.
    fn covers(&self, other: &Self) -> bool {
        let Steps { offset, stride } = self.steps;
        let alike = other.role == self.role || other.role.max(self.role) <= Role::Data;
        let distance = other.steps.offset.abs_diff(offset);
        self.element == other.element
            && other.steps.stride.is_multiple_of(stride)
            && distance.is_multiple_of(stride)
            && (alike || other.steps.stride != 0 && distance < NEAR * stride || other.role <= Role::Data)
    }
}

/// The columns that `fields` make, repeating ones first.
pub fn arrange(mut fields: Vec<Field>) -> Vec<Column> {
    for Field { steps, element, .. } in &mut fields {
        let bytes = u64::from(element.bytes);
        // Elements that lie closer than their size get the values of an ordinary array.
        if (1..bytes).contains(&steps.stride) {
            *steps = Steps { offset: steps.offset / bytes as i64 * bytes as i64, stride: bytes };
        }
        // Strides and offsets this large come from arithmetic that the flow does not follow.
        steps.stride = if steps.stride > 1 << 16 { bytes } else { steps.stride };
        steps.offset = if steps.offset.unsigned_abs() > 1 << 28 { 0 } else { steps.offset };
    }
    fields.sort_by_key(|field| (field.steps.stride.wrapping_sub(1), field.steps.offset));
    let mut repeating: Vec<Field> = Vec::new();
    let mut single: BTreeMap<(i64, Element), Role> = BTreeMap::new();
    for field in fields {
        match repeating.iter_mut().find(|kept| kept.covers(&field)) {
            Some(kept) => kept.role = kept.role.max(field.role),
            None if field.steps.stride != 0 => repeating.push(field),
            None => {
                let role = single.entry((field.steps.offset, field.element)).or_insert(field.role);
                *role = field.role.max(*role);
            }
        }
    }
    let single =
        single.into_iter().map(|((offset, element), role)| Field { steps: Steps::exactly(offset), element, role });
    let mut columns: Vec<Column> = Vec::new();
    for Field { steps: Steps { offset, stride }, element, role } in repeating.into_iter().chain(single) {
        let behind = !columns.is_empty() && offset > (NEAR * stride) as i64;
        let offset = if stride == 0 || behind { offset } else { offset.rem_euclid(stride as i64) };
        let joins = |column: &&mut Column| {
            let in_record = stride == 0 || column.offsets[0].abs_diff(offset) < stride;
            (column.element, column.role, column.stride) == (element, role, stride) && role <= Role::Data && in_record
        };
        match columns.iter_mut().find(joins) {
            Some(column) => column.offsets.push(offset),
            None => columns.push(Column { element, role, offsets: vec![offset], stride }),
        }
    }
    columns.iter_mut().for_each(|column| column.offsets.sort_unstable());
    columns.sort_by_key(|column| (column.role != Role::Output, column.stride == 0, column.offsets[0]));
    columns
}

/// How many records fit between the start of an array and the member behind it.
pub fn capacity(region: &Region) -> Option<u64> {
    let arrays = region.columns.iter().filter(|column| column.stride != 0);
    let room = |array: &Column| {
        let start = array.offsets[0];
        let behind = region.columns.iter().map(|other| other.offsets[0] - start);
        behind.filter(|&distance| distance > (NEAR * array.stride) as i64).min().map(|room| room as u64 / array.stride)
    };
    arrays.filter_map(room).min()
}
