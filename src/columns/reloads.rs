//! Gives each load a plain address where it can. `a[best]` becomes a value that is chosen along with `best`.

use super::demands::Prover;
use super::graph::{Form, Node, Spread};
use super::model::Model;
use super::polynomial::{Id, Polynomial};
use crate::llvm::Type;
use crate::vector::Op;
use rustc_hash::FxHashMap;

/// The most addresses that are looked at for all reloads of a nest.
const BUDGET: u32 = 1000;

/// What is known to lie at an address.
type Contents = FxHashMap<(Polynomial, Type), Id>;

struct Resolver<'a, 'g> {
    prover: &'a mut Prover<'g>,
    contents: Contents,
    /// The loads that the current reload has come to stand for.
    used: Vec<Id>,
    budget: u32,
}

/// Loads whose address still varies afterwards are gathers.
pub fn resolve(prover: &mut Prover, model: &mut Model) {
    let mut resolver = Resolver { prover, contents: Contents::default(), used: Vec::new(), budget: BUDGET };
    let mut reloads = Vec::new();
    for &(id, reference) in &model.loads {
        let Node::Load { mask, .. } = resolver.prover.graph[id].node else { continue };
        let polynomial = resolver.prover.open(reference.address);
        let graph = &mut *resolver.prover.graph;
        if graph.spread_of(&polynomial) == Spread::Varying {
            reloads.push((id, reference, polynomial, mask.is_none()));
            continue;
        }
        if mask.is_none() {
            resolver.contents.insert((polynomial.clone(), reference.ty), id);
        }
        if graph[id].spread != Spread::Invariant {
            let address = graph.formula(Form { polynomial, is_exact: true }, reference.ty.pointer());
            graph.define(id, Node::Load { address, mask });
        }
    }
    for (id, reference, address, is_sure) in reloads {
        let (contents, demands) = (resolver.contents.clone(), resolver.prover.demands.len());
        let found =
            resolver.at(address, reference.ty, is_sure).filter(|_| !model.cell_of.contains_key(&reference.instruction));
        let used = std::mem::take(&mut resolver.used);
        if let Some(found) = found {
            resolver.prover.graph.define(id, Node::Same(found));
            model.loads.extend(used.into_iter().map(|load| (load, reference)));
        } else {
            resolver.contents = contents;
            resolver.prover.demands.truncate(demands);
        }
    }
}

impl Resolver<'_, '_> {
    /// What lies at `address`. With `is_sure`, the original reads it in every outer iteration.
    fn at(&mut self, address: Polynomial, ty: Type, is_sure: bool) -> Option<Id> {
        self.budget = self.budget.checked_sub(1).filter(|_| address.is_small())?;
        let (graph, key) = (&mut *self.prover.graph, (address.clone(), ty));
        if let Some(&known) = self.contents.get(&key) {
            self.used.extend(graph.sources(known));
            return Some(known);
        }
        let Some(payload) = address.symbols().filter(|&symbol| graph[symbol].spread == Spread::Varying).max() else {
            (is_sure && graph.spread_of(&address) != Spread::Varying).then_some(())?;
            let address = graph.formula(Form { polynomial: address, is_exact: true }, ty.pointer());
            let load = graph.symbol(Node::Load { address, mask: None }, ty, graph[address].level, Spread::Varying);
            self.used.push(load);
            self.contents.insert(key, load);
            return Some(load);
        };
        // The rest of the address must be known wherever the payload is chosen.
        let stands_still = |level| {
            let is_known = |symbol: Id| graph[symbol].spread == Spread::Invariant || graph[symbol].node == Node::Turn;
            let is_outside = |symbol: Id| graph.around(level).skip(1).any(|outer| outer == graph[symbol].level);
            address.symbols().all(|symbol| symbol == payload || is_known(symbol) && is_outside(symbol))
        };
        let found = match graph[payload].node.clone() {
            Node::Apply(Op::Select, operands) => {
                let [yes, no] = [1, 2].map(|arm| self.with(&address, payload, operands[arm], ty, false));
                self.prover.graph.apply(Op::Select, ty, &[operands[0], yes?, no?])
            }
            Node::Carried { start, next } if stands_still(graph[payload].level) => {
                let carried = graph.fresh(Node::Carried { start, next }, ty, graph[payload].level);
                // The first turn reads from where the payload starts.
                let start = self.with(&address, payload, start, ty, is_sure)?;
                self.prover.graph.define(carried, Node::Carried { start, next: start });
                self.contents.insert(key.clone(), carried);
                let next = self.with(&address, payload, next, ty, false)?;
                self.prover.graph.define(carried, Node::Carried { start, next });
                carried
            }
            Node::After(inside) if stands_still(graph[inside].level) => {
                let (level, last) = (graph[inside].level, self.with(&address, payload, inside, ty, false)?);
                self.prover.graph.after(last, level)
            }
            _ => return None,
        };
        self.contents.insert(key, found);
        Some(found)
    }

    fn with(&mut self, address: &Polynomial, payload: Id, value: Id, ty: Type, is_sure: bool) -> Option<Id> {
        let value = self.prover.number(value, Op::SExt)?;
        self.at(address.with(payload, value), ty, is_sure)
    }
}
