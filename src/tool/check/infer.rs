//! Works out the shape of a function's inputs from what its code does with them.

use super::access::{self, Access};
use super::columns::{self, Field};
use super::flow::{Flow, Steps};
use super::runner::MOST_BUFFERS;
use super::shape::{Element, Region, Role, Setting, Shape, Slot};
use crate::llvm::harness::{self, Symbol, Whole};
use crate::llvm::{Opcode, Type, Value};
use std::collections::{HashMap, HashSet};

/// With more sizes than this, trying their combinations gains nothing over drawing values at random.
const MOST_MODES: usize = 8;

/// A region, and where in it.
type Place = (usize, Steps);

#[derive(Default)]
struct Contents {
    fields: Vec<Field>,
    touches: Vec<Value>,
    writes: Vec<Value>,
    exclusive: bool,
}

struct Inference {
    module: Whole,
    flow: Flow,
    shape: Shape,
    contents: Vec<Contents>,
    /// Where each parameter and global lies in the frame.
    framed: HashMap<Value, u64>,
    /// The region that each origin points to.
    targets: HashMap<Value, Option<usize>>,
    children: HashMap<Place, usize>,
    sizes: HashMap<Place, usize>,
    /// The widest value that each origin helps to address.
    widths: HashMap<Value, i64>,
}

/// The shape of `function`'s inputs, or why no call can be made up.
pub fn shape(module: Whole, function: Symbol) -> Result<Shape, String> {
    let mut inference = Inference {
        module,
        flow: Flow::of(function),
        shape: Shape { regions: vec![Region { alignment: 16, ..Region::default() }], ..Shape::default() },
        contents: vec![Contents { exclusive: true, ..Contents::default() }],
        framed: HashMap::new(),
        targets: HashMap::new(),
        children: HashMap::new(),
        sizes: HashMap::new(),
        widths: HashMap::new(),
    };
    inference.lay_out_frame(function).ok_or("a parameter or the result has no fixed size")?;
    inference.measure_indexes();
    inference.add_arguments(function);
    inference.add_accesses(function);
    inference.join_ends();
    let Inference { mut shape, mut contents, flow, .. } = inference;
    for (region, contents) in shape.regions.iter_mut().zip(&mut contents) {
        region.columns = columns::arrange(std::mem::take(&mut contents.fields));
        region.written = !contents.writes.is_empty();
    }
    shape.longest = shape.regions[1..].iter().filter_map(columns::capacity).min();
    shape.overlaps = overlaps(&shape, &contents);
    let constants = flow.constants.iter().filter_map(|value| Element::of(value.ty()).zip(value.constant_bits()));
    shape.constants = constants.collect();
    for excluded in flow.instructions.iter().map(|&instruction| harness::excluded_floats(instruction)) {
        shape.excluded_floats = [0, 1, 2].map(|kind| shape.excluded_floats[kind] | excluded[kind]);
    }
    Ok(shape)
}

fn overlaps(shape: &Shape, contents: &[Contents]) -> Vec<(usize, usize)> {
    let free = |&region: &usize| {
        !contents[region].exclusive && !contents[region].touches.is_empty() && shape.regions[region].is_plain()
    };
    let allowed = |a: usize, b: usize| harness::tags_allow_overlap(&contents[a].writes, &contents[b].touches);
    let regions: Vec<_> = (0..contents.len()).filter(free).collect();
    let pairs = regions.iter().flat_map(|&host| regions.iter().map(move |&guest| (host, guest)));
    pairs
        .filter(|&(host, guest)| host != guest && shape.regions[guest].most.is_none())
        .filter(|&(host, guest)| shape.regions[host].written || shape.regions[guest].written)
        .filter(|&(host, guest)| allowed(host, guest) && allowed(guest, host))
        .collect()
}

/// Whether `value` is only ever tested for zero.
fn is_flag(value: Value) -> bool {
    let tests = |user: Value| match user.opcode() {
        Some(Opcode::LLVMICmp) => user.operand(1).constant_bits() == Some(0),
        Some(Opcode::LLVMTrunc) => user.ty().is_bool(),
        _ => false,
    };
    value.users().all(tests)
}

/// The constants that `value` is tested against with their neighbours, and whether it is used for nothing else.
fn tested_values(value: Value) -> (Vec<Setting>, bool) {
    let (mut constants, mut only_tested) = (Vec::new(), true);
    for user in value.users() {
        match user.opcode() {
            Some(Opcode::LLVMICmp) if user.operand(1).signed_constant().is_some() => {
                let constant = user.operand(1).signed_constant().into_iter();
                constants.extend(
                    constant.flat_map(|constant| [constant, constant.wrapping_add(1), constant.wrapping_sub(1)]),
                );
            }
            Some(Opcode::LLVMSwitch) => {
                constants.extend(user.cases().into_iter().filter_map(Value::signed_constant).chain([-1]));
            }
            _ => only_tested = false,
        }
    }
    constants.truncate(24);
    (constants.iter().copied().map(Setting::Fixed).collect(), only_tested && !constants.is_empty())
}

/// The float types whose arithmetic results can reach `value` with their bits intact.
fn computed_floats(value: Value, instructions: &[Value], seen: &mut HashSet<Value>) -> Vec<Element> {
    use Opcode::*;
    let (mut pending, mut found) = (vec![value], Vec::new());
    while let Some(value) = pending.pop().filter(|_| found.len() < 8) {
        let Some(opcode) = value.opcode().filter(|_| seen.insert(value)) else { continue };
        let callee = harness::called(value).and_then(|(callee, _)| Symbol::of(callee));
        let keeps_bits = |name: String| name.starts_with("llvm.fabs.") || name.starts_with("llvm.copysign.");
        match opcode {
            LLVMLoad if value.operand(0).is(LLVMAlloca) => {
                let stores = instructions.iter().filter(|store| store.is(LLVMStore));
                pending
                    .extend(stores.filter(|store| store.operand(1) == value.operand(0)).map(|store| store.operand(0)));
            }
            LLVMLoad | LLVMFCmp | LLVMICmp | LLVMFPToSI | LLVMFPToUI => {}
            LLVMCall | LLVMInvoke if callee.is_some_and(Symbol::is_defined) => {
                let returns = callee.into_iter().flat_map(Symbol::instructions).filter(|end| end.is(LLVMRet));
                pending.extend(returns.chain([value]).flat_map(Value::operands));
            }
            LLVMCall if callee.map(Symbol::name).is_some_and(keeps_bits) => pending.extend(value.operands()),
            LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFRem | LLVMFPExt | LLVMFPTrunc | LLVMCall
                if value.ty().scalar().is_float() =>
            {
                found.extend(Element::of(value.ty().scalar()));
            }
            _ => pending.extend(value.operands()),
        }
    }
    found
}

impl Inference {
    fn lay_out_frame(&mut self, function: Symbol) -> Option<()> {
        let mut end = 0;
        let mut slot = |name: String, size: u64| {
            let offset = end;
            end += size.next_multiple_of(8);
            Slot { name, offset, size }
        };
        for (index, parameter) in function.parameters().into_iter().enumerate() {
            let name = Some(parameter.name()).filter(|name| !name.is_empty()).unwrap_or(format!("arg{}", index + 1));
            let slot = slot(name, self.module.size_of(parameter.ty())?);
            self.framed.insert(parameter, slot.offset);
            self.shape.parameters.push(slot);
        }
        if !harness::is_void(function.content()) {
            self.shape.result = Some(slot("the result".into(), self.module.size_of(function.content())?));
        }
        for global in &self.flow.globals {
            let slot = slot(global.name(), 8);
            self.framed.insert(global.0, slot.offset);
            self.shape.globals.push(slot);
        }
        self.shape.regions[0].least = end.max(8);
        Some(())
    }

    fn measure_indexes(&mut self) {
        for access in self.flow.instructions.iter().flat_map(|&instruction| access::accesses(instruction)) {
            let address = self.flow.fact(access.address);
            // A stride is in bytes where the address can move by less than the value's size.
            if (1..access.ty.bytes().into()).contains(&address.steps.stride) {
                self.widths.extend(address.numbers.iter().map(|&origin| (origin, access.ty.bytes().into())));
            }
        }
    }

    /// The places that an origin is read from.
    fn places(&mut self, origin: Value) -> Vec<Place> {
        if origin.is(Opcode::LLVMLoad) {
            return self.addressed(origin.operand(0));
        }
        let (whole, member) = if origin.is(Opcode::LLVMExtractValue) {
            let members = self.module.members(origin.operand(0).ty());
            (origin.operand(0), members[harness::extracted_member(origin)].0)
        } else {
            (origin, 0)
        };
        self.framed.get(&whole).map(|offset| (0, Steps::exactly((offset + member) as i64))).into_iter().collect()
    }

    fn addressed(&mut self, address: Value) -> Vec<Place> {
        let fact = self.flow.fact(address);
        fact.bases.iter().filter_map(|&base| self.target(base)).map(|region| (region, fact.steps)).collect()
    }

    fn target(&mut self, origin: Value) -> Option<usize> {
        if let Some(&known) = self.targets.get(&origin) {
            return known;
        }
        // A list's link is read through itself.
        self.targets.insert(origin, None);
        let place = *self.places(origin).first()?;
        let region = self.children.get(&place).copied().or_else(|| self.add_region(place))?;
        self.targets.insert(origin, Some(region));
        Some(region)
    }

    fn add_region(&mut self, place @ (parent, steps): Place) -> Option<usize> {
        let region = Some(self.contents.len()).filter(|&region| region < MOST_BUFFERS)?;
        let mut slots = self.shape.parameters.iter().chain(&self.shape.globals);
        let name = match slots.find(|slot| parent == 0 && slot.offset as i64 == steps.offset) {
            Some(slot) => slot.name.clone(),
            None => format!("*({} + {})", self.shape.regions[parent].name, steps.offset),
        };
        self.shape.regions.push(Region { name, alignment: 1, ..Region::default() });
        self.contents.push(Contents::default());
        self.children.insert(place, region);
        Some(region)
    }

    fn size(&mut self, place: Place, settings: Vec<Setting>) -> usize {
        *self.sizes.entry(place).or_insert_with(|| {
            self.shape.sizes.push(settings);
            self.shape.sizes.len() - 1
        })
    }

    fn role(&mut self, origin: Value, place @ (home, steps): Place) -> Role {
        use Setting::*;
        let uses = self.flow.uses(origin);
        if origin.ty().is_pointer() || uses.points {
            let region = self.target(origin).filter(|&region| region > home);
            let null = Role::Range { first: 0, count: 1 };
            return region.map_or(null, |region| Role::Pointer { region, optional: uses.optional });
        }
        let range = harness::promised_range(origin).or(origin.ty().is_bool().then_some((0, 2)));
        let is_size = origin.ty().is_int() && (uses.bounds || uses.indexes) && range.is_none_or(|range| range.1 > 256);
        let unit = self.widths.get(&origin).copied().unwrap_or(1);
        let (mut tested, is_mode) = tested_values(origin);
        // Any field of a fixed-length array may be tested like a mode, so those stay data.
        let is_mode = is_mode && steps.stride == 0 && (home == 0 || tested.len() > 3 || tested[0] != Fixed(0));
        match range {
            _ if is_size && steps.stride != 0 => {
                Role::Index { size: self.size(place, vec![Length, Fixed(16), Fixed(2), Fixed(256)]) }
            }
            _ if is_size => {
                let strides = [1, 2, 5, -1, 0].map(|factor| Fixed(factor * unit));
                let settings = match (uses.bounds, uses.scales) {
                    (true, false) => vec![Length, Fixed(0), Fixed(1), Fixed(3), Half, Fixed(-1)],
                    (true, true) => [&[Length][..], &strides].concat(),
                    (false, true) => [&strides[..], &[Length]].concat(),
                    (false, false) => vec![Fixed(1), Fixed(0), Length, Fixed(3), Half],
                };
                tested.retain(|setting| matches!(setting, Fixed(2..0x10000)));
                let is_new = !self.sizes.contains_key(&place);
                let size = self.size(place, [settings, tested].concat());
                self.shape.bounds.extend((is_new && uses.bounds).then_some(size));
                self.shape.strides.extend((is_new && !uses.bounds && uses.scales && unit == 1).then_some(size));
                Role::Size(size)
            }
            None if is_mode && self.shape.sizes.len() < MOST_MODES => Role::Size(self.size(place, tested)),
            Some((0, 2)) if steps.stride != 0 => Role::Range { first: 0, count: 2 },
            Some((first, count)) => Role::Range { first, count },
            None if steps.stride != 0 && origin.ty().bits() <= 32 && is_flag(origin) => Role::Flag,
            None => Role::Data,
        }
    }

    fn add_field(&mut self, (region, steps): Place, ty: Type, role: Role) {
        if let Some(element) = Element::of(ty) {
            self.contents[region].fields.push(Field { steps, element, role });
        }
        for (offset, member) in self.module.members(ty) {
            let steps = Steps { offset: steps.offset.wrapping_add(offset as i64), ..steps };
            self.add_field((region, steps), member, role.min(Role::Data));
        }
    }

    fn add_origin(&mut self, origin: Value) {
        for place in self.places(origin) {
            let role = self.role(origin, place);
            self.add_field(place, origin.ty(), role);
        }
    }

    fn add_arguments(&mut self, function: Symbol) {
        if let Some(offset) = self.shape.result.as_ref().map(|slot| slot.offset) {
            self.add_field((0, Steps::exactly(offset as i64)), function.content(), Role::Output);
        }
        for parameter in function.parameters() {
            self.add_origin(parameter);
            parameter.users().filter(|user| user.is(Opcode::LLVMExtractValue)).for_each(|user| self.add_origin(user));
            if let Some(region) = parameter.ty().is_pointer().then(|| self.target(parameter)).flatten() {
                let promises = harness::promises(parameter);
                self.contents[region].exclusive = promises.exclusive;
                self.shape.regions[region].least = promises.bytes;
                self.shape.regions[region].unshared = promises.exclusive && promises.bytes > 0;
                self.shape.regions[region].alignment = promises.alignment;
            }
        }
        for global in self.flow.globals.clone() {
            self.add_origin(global.0);
            if let Some(region) = self.target(global.0).map(|region| &mut self.shape.regions[region]) {
                region.most = self.module.size_of(global.content()).filter(|&size| size != 0);
                region.least = region.most.unwrap_or(0);
                region.alignment = global.0.alignment().max(1).into();
            }
        }
    }

    fn add_access(&mut self, instruction: Value, access: &Access) -> Vec<usize> {
        let places = self.addressed(access.address);
        for &(region, steps) in &places {
            let alignment = &mut self.shape.regions[region].alignment;
            *alignment = u64::from(access.alignment).max(*alignment);
            self.contents[region].touches.push(instruction);
            self.contents[region].writes.extend(access.writes.then_some(instruction));
            if instruction.is(Opcode::LLVMStore) {
                self.add_field((region, steps), access.ty, Role::Output);
            }
        }
        if instruction.is(Opcode::LLVMLoad) {
            self.add_origin(instruction);
        }
        places.into_iter().map(|(region, _)| region).collect()
    }

    fn add_accesses(&mut self, function: Symbol) {
        let instructions = self.flow.instructions.clone();
        // What has been traced for one region is not traced for it again.
        let mut seen: HashMap<usize, HashSet<Value>> = HashMap::new();
        for &instruction in &instructions {
            let mut written = Vec::new();
            for access in access::accesses(instruction) {
                written = self.add_access(instruction, &access);
            }
            if instruction.is(Opcode::LLVMRet) && harness::owner(instruction) == Some(function) {
                written.extend(self.shape.result.as_ref().map(|_| 0));
            } else if !instruction.is(Opcode::LLVMStore) {
                continue;
            }
            for region in written {
                let found = computed_floats(instruction.operand(0), &instructions, seen.entry(region).or_default());
                let computed = &mut self.shape.regions[region].computed;
                computed.extend(found);
                computed.sort();
                computed.dedup();
            }
        }
    }

    /// Makes one region of two whose pointers are a begin and an end.
    fn join_ends(&mut self) {
        let mut joined = HashSet::new();
        for (left, right, equality) in self.flow.pairs.clone() {
            let Some((left, right)) = self.target(left).zip(self.target(right)) else { continue };
            let unused = |region: usize| self.contents[region].touches.is_empty();
            let forward = |region: usize| self.contents[region].fields.iter().any(|field| field.steps.offset >= 0);
            let (first, second) = (left.min(right), left.max(right));
            let (begin, end) = if !forward(first) && forward(second) { (second, first) } else { (first, second) };
            let is_range = begin != end && (equality || unused(begin) || unused(end));
            if !is_range || self.shape.regions[end].most.is_some() || joined.contains(&begin) || !joined.insert(end) {
                continue;
            }
            let (moved, region) = (std::mem::take(&mut self.contents[end]), self.shape.regions[end].clone());
            self.contents[begin].fields.extend(moved.fields);
            self.contents[begin].touches.extend(moved.touches);
            self.contents[begin].writes.extend(moved.writes);
            self.shape.regions[begin].computed.extend(region.computed);
            self.shape.regions[begin].alignment = region.alignment.max(self.shape.regions[begin].alignment);
            for field in self.contents.iter_mut().flat_map(|contents| &mut contents.fields) {
                if matches!(field.role, Role::Pointer { region, .. } if region == end) {
                    field.role = Role::End { region: begin };
                }
            }
        }
    }
}
