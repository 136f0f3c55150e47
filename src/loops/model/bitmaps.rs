//! A test of one bit after another in an array of words, however it is spelled.

use super::iteration::Model;
use crate::llvm::Opcode;
use crate::loops::graph::{Assumption, Bound, Graph, Id};
use crate::vector::{Op, Order, Outcomes};

/// What an expression is of a counter that is not negative.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Whole,
    /// The number of its word.
    Word,
    /// Its place in that.
    Place,
}

/// Reads the arithmetic around one load of words.
struct Reader {
    /// The bits in a word.
    width: u64,
    /// The counters must stay below two to this power.
    counter_bits: u32,
}

impl Reader {
    /// Whether a part of the counter keeps its value in the lowest `bits`, if need be by a limit on the counter.
    fn fits(&mut self, part: Part, bits: u32) -> bool {
        let bits = match part {
            Part::Whole => bits,
            Part::Word => bits + self.width.ilog2(),
            Part::Place => return bits >= self.width.ilog2(),
        };
        self.counter_bits = self.counter_bits.min(bits);
        bits >= 31
    }

    /// The counter that `id` is a part of.
    fn part(&mut self, graph: &Graph, id: Id) -> Option<(Id, Part)> {
        if graph.as_counter(id).is_some_and(|counter| counter.step == 1) && graph.ty(id).is_int() {
            return Some((id, Part::Whole));
        }
        let (op, operands) = graph.applied(id)?;
        let moving = *operands.iter().find(|&&operand| graph.moves(operand))?;
        let ((counter, part), constant) =
            (self.part(graph, moving)?, operands.iter().find_map(|&it| graph.as_constant(it)));
        let (low, bits) = (self.width - 1, graph.ty(moving).bits());
        let sign: u64 = 1 << (bits - 1);
        let result = match (op, part, constant.filter(|_| op == Op::And || operands[0] == moving)) {
            (Op::And, Part::Whole, Some(mask)) if mask == low => return Some((counter, Part::Place)),
            (Op::ZExt | Op::SExt | Op::Trunc, ..) => self.fits(part, graph.ty(id).bits() - 1).then_some(part)?,
            (Op::LShr | Op::AShr, Part::Whole, Some(count)) if count == u64::from(self.width.ilog2()) => Part::Word,
            (Op::UDiv | Op::SDiv, Part::Whole, Some(divisor)) if divisor == self.width => Part::Word,
            (Op::URem | Op::SRem, Part::Whole, Some(divisor)) if divisor == self.width => Part::Place,
            (Op::And, Part::Whole, Some(mask)) if mask == sign | low => Part::Place,
            (Op::And, _, Some(mask)) => self.fits(part, mask.trailing_ones()).then_some(part)?,
            _ => return None,
        };
        self.fits(part, bits - 1).then_some((counter, result))
    }

    /// The array and the counter, if `address` is that of the counter's word.
    fn word(&mut self, graph: &mut Graph, address: Id) -> Option<(Id, Id)> {
        // `std::vector<bool>` steps back a word for a negative index.
        let address = graph.rewrite(&[address], |graph, id| {
            let (order, outcomes, left, right) = graph.as_compare(id)?;
            let (place, limit) = if outcomes == Outcomes::GREATER { (left, right) } else { (right, left) };
            let is_beyond =
                order == Order::Unsigned && outcomes.is_ordering() && graph.as_constant(limit)? >= self.width;
            (is_beyond && self.part(graph, place)?.1 == Part::Place).then_some(Graph::FALSE)
        })[0];
        let (Op::Offset, &[mut array, mut bytes]) = graph.applied(address)? else { return None };
        if let Some((Op::Add, &[left, right])) = graph.applied(bytes) {
            let (fixed, moving) = if graph.moves(left) { (right, left) } else { (left, right) };
            (array, bytes) = (graph.apply(Op::Offset, graph.ty(array), &[array, fixed]), moving);
        }
        let number = match graph.applied(bytes)? {
            (Op::Mul, &[left, right]) if graph.as_constant(left) == Some(self.width / 8) => right,
            (Op::Mul, &[left, right]) if graph.as_constant(right) == Some(self.width / 8) => left,
            _ => return None,
        };
        let (counter, part) = self.part(graph, number)?;
        (part == Part::Word && graph.is_steady(array)).then_some((array, counter))
    }
}

/// The word and the place of the bit that `atom` tests, and the truth of the atom if that bit is set.
fn tested_bit(graph: &Graph, atom: Id) -> Option<(Id, Id, bool)> {
    let shifted = |id: Id| match graph.applied(id)? {
        (Op::LShr | Op::AShr, &[word, place]) => Some((word, place)),
        _ => None,
    };
    if let (Op::Trunc, &[value]) = graph.applied(atom)? {
        return shifted(value).map(|(word, place)| (word, place, true));
    }
    let (_, Outcomes::EQUAL, left, right) = graph.as_compare(atom)? else { return None };
    let masked = [(left, right), (right, left)].into_iter().find(|pair| graph.as_constant(pair.1) == Some(0))?.0;
    let (Op::And, &[left, right]) = graph.applied(masked)? else { return None };
    let (word, place) =
        [(left, right), (right, left)].into_iter().find_map(|(value, mask)| match graph.applied(mask) {
            Some((Op::Shl, &[one, place])) if graph.as_constant(one) == Some(1) => Some((value, place)),
            _ => shifted(value).filter(|_| graph.as_constant(mask) == Some(1)),
        })?;
    Some((word, place, false))
}

/// Replaces each such test by a node of its own.
pub fn find(graph: &mut Graph, model: &mut Model) {
    for atom in graph.cone(model.results()) {
        let Some((word, place, if_set)) = tested_bit(graph, atom).filter(|_| graph.is_atom(atom)) else { continue };
        let word = graph.narrowest(word, Order::Either).0;
        let Some(index) = model.reads.iter().position(|read| read.value == word) else { continue };
        let mut reader = Reader { width: graph.ty(word).bits().into(), counter_bits: 63 };
        let Some((array, counter)) = reader.word(graph, model.reads[index].address) else { continue };
        let low = graph.ty(word).int(reader.width.ilog2());
        let low_bits = |id: Id| graph.unit.combine(Opcode::LLVMTrunc, low, &[graph.scev(id)?]);
        let is_its_place = |(own, part): (Id, Part)| {
            let needs_limit =
                graph.cone([place]).iter().any(|&id| graph.applied(id).is_some_and(|it| it.0 == Op::SRem));
            part == Part::Place && (own == counter || !needs_limit && low_bits(own) == low_bits(counter))
        };
        if !reader.part(graph, place).is_some_and(is_its_place) {
            continue;
        }
        let (bit, limit) = (graph.bit(array, counter), graph.constant(graph.ty(counter), 1 << reader.counter_bits));
        let test = graph.equals(bit, if_set);
        let mut read = model.reads[index].clone();
        read.value = bit;
        model.reads.push(read);
        model.map(|all| graph.substitute(all, &[(atom, test)]));
        model.assumptions.push(Assumption::Limit(Bound {
            counter,
            order: Order::Unsigned,
            outcomes: Outcomes::LESS,
            limit,
        }));
    }
}
