//! Reasoning by cases: assume something, rebuild the expressions, and see what is left.

use super::node::{Fact, Id, Node, States};
use super::store::Graph;
use crate::vector::{Order, Outcomes, Refusal};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// The most cases that one question is split into.
const MOST_CASES: usize = 256;

/// A question has more independent conditions than is worth the compile time.
#[derive(Debug)]
pub struct TooManyCases;

impl Graph<'_> {
    /// Rebuilds the roots from the leaves up, with the nodes that `replacement` maps exchanged all at once.
    pub fn replace(&mut self, roots: &[Id], mut replacement: impl FnMut(&mut Self, Id) -> Option<Id>) -> Vec<Id> {
        self.rebuild(roots, &mut |graph, id, is_original| if is_original { replacement(graph, id) } else { None })
    }

    /// The roots with each listed node replaced, all at once.
    pub fn substitute(&mut self, roots: &[Id], replacements: &[(Id, Id)]) -> Vec<Id> {
        self.replace(roots, |_, id| replacements.iter().find(|pair| pair.0 == id).map(|pair| pair.1))
    }

    /// Rebuilds the roots with `rule`, which states equalities, applied to old and new nodes alike.
    pub fn rewrite(&mut self, roots: &[Id], mut rule: impl FnMut(&mut Self, Id) -> Option<Id>) -> Vec<Id> {
        self.rebuild(roots, &mut |graph, id, _| {
            let reads = matches!(graph.node(id), Node::Row(..) | Node::List(..) | Node::Bit(_));
            rule(graph, id).or((reads && graph.is_sealed).then_some(id))
        })
    }

    /// The roots with every compare for which the sign makes no difference made in the order of another on the same
    /// state, or else in `order`.
    pub fn respell(&mut self, roots: &[Id], order: Order) -> Vec<Id> {
        let orders = self
            .cone(roots.iter().copied())
            .into_iter()
            .filter_map(|id| Some((self.states(id), self.as_compare(id)?.0)));
        let known: FxHashMap<States, Order> =
            orders.filter(|entry| entry.0 != 0 && matches!(entry.1, Order::Signed | Order::Unsigned)).collect();
        let mut rebuilt: FxHashMap<Id, Id> = FxHashMap::default();
        for id in self.cone(roots.iter().copied()) {
            let operands: Vec<Id> = self.operands(id).iter().map(|operand| rebuilt[operand]).collect();
            let result = match self.as_compare(id) {
                Some((Order::Either, outcomes, ..)) => {
                    self.compare(*known.get(&self.states(id)).unwrap_or(&order), outcomes, operands[0], operands[1])
                }
                _ => self.with_operands(id, operands),
            };
            rebuilt.insert(id, result);
        }
        roots.iter().map(|root| rebuilt[root]).collect()
    }

    /// The same operation on other operands.
    fn with_operands(&mut self, id: Id, operands: Vec<Id>) -> Id {
        if operands == self.operands(id) {
            return id;
        }
        let changed = match *self.node(id) {
            Node::Apply(op, _) => self.apply(op, self.ty(id), &operands),
            Node::Opaque(instruction, _) => self.opaque(instruction, operands),
            Node::Row(index, total, _) => self.row(index, total, operands),
            Node::Bit(_) => self.bit(operands[0], operands[1]),
            Node::List(list, _) => self.list(list, self.ty(id), operands),
            _ => self.load(operands[0], self.ty(id)),
        };
        if self.loosely_rounded.contains(&id) {
            self.loosely_rounded.insert(changed);
        }
        changed
    }

    fn rebuild(&mut self, roots: &[Id], rule: &mut dyn FnMut(&mut Self, Id, bool) -> Option<Id>) -> Vec<Id> {
        let mut rebuilt: FxHashMap<Id, Id> = FxHashMap::default();
        for id in self.cone(roots.iter().copied()) {
            let result = rule(self, id, true).unwrap_or_else(|| {
                let operands: Vec<Id> = self.operands(id).iter().map(|operand| rebuilt[operand]).collect();
                let changed = self.with_operands(id, operands);
                if changed == id {
                    return id;
                }
                // Folding may have spelled a compare as logic on others.
                if self.as_compare(id).is_some() && self.as_select(changed).is_some() {
                    let known: Vec<(Id, Id)> = self
                        .atoms([changed])
                        .into_iter()
                        .filter_map(|atom| Some((atom, rule(self, atom, false)?)))
                        .collect();
                    return if known.is_empty() { changed } else { self.substitute(&[changed], &known)[0] };
                }
                rule(self, changed, false).unwrap_or(changed)
            });
            rebuilt.insert(id, result);
        }
        roots.iter().map(|root| rebuilt[root]).collect()
    }

    /// The roots, given the truth of some conditions.
    pub fn assume(&mut self, roots: &[Id], facts: &[Fact]) -> Vec<Id> {
        self.rewrite(roots, |_, id| facts.iter().find(|fact| fact.condition == id).map(|fact| Self::truth(fact.holds)))
    }

    /// The roots in each way that the inner loops can stop. `goes_on` comes first among them, and is never true.
    pub fn endings(&mut self, roots: Vec<Id>) -> Result<BTreeSet<Vec<Id>>, TooManyCases> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![roots]);
        for _ in 0..MOST_CASES {
            let Some(roots) = pending.pop() else { return Ok(found) };
            let nodes = self.cone_where(roots.iter().copied(), |id| self.is_inner(id));
            match nodes.into_iter().find(|&id| self.is_inner(id) && self.is_atom(id)) {
                _ if roots[0] == Self::TRUE => {}
                Some(atom) => pending.extend(self.by_outcome(&roots, atom)),
                None => _ = found.insert(roots),
            }
        }
        Err(TooManyCases)
    }

    /// The roots for each truth of `atom`. Other compares of the same two values get truths that agree with it.
    fn by_outcome(&mut self, roots: &[Id], atom: Id) -> Vec<Vec<Id>> {
        let Some((order, _, left, right)) = self.as_compare(atom).filter(|compare| compare.2 != compare.3) else {
            return [true, false].map(|holds| self.assume(roots, &[atom.is(holds)])).into();
        };
        let possible = Outcomes::all().iter().filter(|&it| order == Order::Float || it != Outcomes::UNORDERED);
        let given = |outcome: Outcomes| {
            self.rewrite(roots, |graph, id| {
                let (own, outcomes, first, second) = graph.as_compare(id)?;
                let is_alike = own == order || outcomes == Outcomes::EQUAL;
                (is_alike && (first, second) == (left, right)).then(|| Self::truth(outcomes.contains(outcome)))
            })
        };
        possible.map(given).collect()
    }

    /// Whether `id` is a condition that is neither a constant nor logic on other conditions.
    pub fn is_atom(&self, id: Id) -> bool {
        id > Self::TRUE && self.ty(id).is_bool() && self.as_select(id).is_none()
    }

    /// The atoms that some conditions are logic on.
    pub fn atoms(&self, conditions: impl IntoIterator<Item = Id>) -> BTreeSet<Id> {
        let mut found = self.cone_where(conditions, |id| self.ty(id).is_bool() && self.as_select(id).is_some());
        found.retain(|&id| self.is_atom(id));
        found
    }

    /// Splits on the atoms that `pick` chooses until it chooses none, asks `leaf` about each case, and joins the
    /// answers into selects. `None` from a leaf ends the search.
    pub fn split(
        &mut self,
        roots: &[Id],
        pick: &impl Fn(&Self, &[Id]) -> Option<Id>,
        leaf: &mut impl FnMut(&mut Self, &[Id]) -> Option<Vec<Id>>,
    ) -> Result<Option<Vec<Id>>, TooManyCases> {
        self.split_once(roots.to_vec(), pick, leaf, &mut FxHashMap::default(), &mut { MOST_CASES })
    }

    fn split_once(
        &mut self,
        roots: Vec<Id>,
        pick: &impl Fn(&Self, &[Id]) -> Option<Id>,
        leaf: &mut impl FnMut(&mut Self, &[Id]) -> Option<Vec<Id>>,
        answered: &mut FxHashMap<Vec<Id>, Vec<Id>>,
        budget: &mut usize,
    ) -> Result<Option<Vec<Id>>, TooManyCases> {
        if let Some(answer) = answered.get(&roots) {
            return Ok(Some(answer.clone()));
        }
        *budget = budget.checked_sub(1).ok_or(TooManyCases)?;
        let Some(atom) = pick(self, &roots) else { return Ok(leaf(self, &roots)) };
        let mut answers = Vec::new();
        for holds in [true, false] {
            let case = self.assume(&roots, &[atom.is(holds)]);
            let Some(answer) = self.split_once(case, pick, leaf, answered, budget)? else { return Ok(None) };
            answers.push(answer);
        }
        let joined: Vec<Id> =
            answers[0].iter().zip(&answers[1]).map(|(&yes, &no)| self.select(atom, yes, no)).collect();
        answered.insert(roots, joined.clone());
        Ok(Some(joined))
    }

    /// The canonical form of a condition: a decision diagram over its atoms in program order.
    pub fn normalize(&mut self, condition: Id) -> Result<Id, TooManyCases> {
        self.normalize_within(condition, &mut FxHashMap::default(), &mut { MOST_CASES })
    }

    fn normalize_within(
        &mut self,
        condition: Id,
        known: &mut FxHashMap<Id, Id>,
        budget: &mut usize,
    ) -> Result<Id, TooManyCases> {
        if let Some(&normal) = known.get(&condition) {
            return Ok(normal);
        }
        let Some(&atom) = self.atoms([condition]).first() else { return Ok(condition) };
        *budget = budget.checked_sub(1).ok_or(TooManyCases)?;
        let mut arms = [Self::TRUE, Self::FALSE];
        for arm in &mut arms {
            let truth = *arm;
            // Other atoms stay whole, even where they are computed from this one.
            let case = self
                .replace(&[condition], |graph, id| graph.is_atom(id).then_some(if id == atom { truth } else { id }));
            *arm = self.normalize_within(case[0], known, budget)?;
        }
        let normal = self.select(atom, arms[0], arms[1]);
        known.insert(condition, normal);
        Ok(normal)
    }

    /// Whether two values are the same in every case of the conditions in them.
    pub fn equivalent(&mut self, left: Id, right: Id) -> bool {
        let pick = |graph: &Self, pair: &[Id]| {
            (pair[0] != pair[1]).then(|| graph.cone(pair.iter().copied()).into_iter().find(|&id| graph.is_atom(id)))?
        };
        let mut same = |_: &mut Self, pair: &[Id]| (pair[0] == pair[1]).then(Vec::new);
        matches!(self.split(&[left, right], &pick, &mut same), Ok(Some(_)))
    }

    /// Whether `premise` implies `conclusion` as a matter of logic.
    pub fn implies(&mut self, premise: Id, conclusion: Id) -> bool {
        let holds = self.select(premise, conclusion, Self::TRUE);
        matches!(self.normalize(holds), Ok(Self::TRUE))
    }
}

impl From<TooManyCases> for Refusal {
    fn from(_: TooManyCases) -> Self {
        Self::TooComplex
    }
}
