//! The scan: the whole state is made of independent recurrences, so only their winners need a replay.

use super::exclusive::separate;
use super::margin::{Shortlist, shortlist};
use super::recurrence::{Bare, Case, Part, Recurrence, Rule, follows, given};
use crate::loops::graph::{Assumption, Fact, Graph, Id, Node, States};
use crate::loops::model::{Change, Home, Model, normalize_accesses};
use crate::vector::{Extreme, Order, Tie};

/// The most recurrences in one loop. More would run out of registers.
const MOST_RECURRENCES: usize = 4;

/// A loop that can be scanned.
pub struct Scan {
    pub recurrences: Vec<Recurrence>,
    /// When an iteration must be replayed whether it wins or not.
    pub hazard: Id,
    /// What stands for the key, if that comes from rows. There is then one recurrence and no hazard.
    pub shortlist: Option<Shortlist>,
}

impl Scan {
    /// The conditions on the state that must hold before a scan.
    pub fn regular(&self) -> impl Iterator<Item = Fact> {
        self.recurrences.iter().flat_map(|recurrence| recurrence.regular.iter().copied())
    }
}

/// Proves that the loop can be scanned. Returns also the model as it is for a regular state.
pub fn derive(graph: &mut Graph, model: &Model) -> Option<(Scan, Model)> {
    // What an inner loop leaves may depend on the state in any way.
    let is_modelled = !graph.has_work && model.results().chain(model.goes_on.clone()).all(|id| !graph.is_inner(id));
    let scan = is_modelled.then(|| derive_independent(graph, model).or_else(|| derive_exclusive(graph, model)));
    let (mut scan, regular) = scan.flatten()?;
    let tested = scan.recurrences.iter().flat_map(|recurrence| [recurrence.rule.key, recurrence.guard]);
    if graph.cone(tested.chain([scan.hazard])).into_iter().any(|id| graph.is_row(id)) {
        let ([only], Graph::FALSE, false) = (&scan.recurrences[..], scan.hazard, model.reads_while_regular) else {
            return None;
        };
        scan.shortlist = Some(shortlist(graph, only)?);
        return Some((scan, regular));
    }
    for Recurrence { rule, bare, .. } in &mut scan.recurrences {
        rule.key = graph.narrowed(rule.key, rule.order);
        *bare = as_bare(graph, &regular, *rule);
    }
    Some((scan, regular))
}

fn as_bare(graph: &Graph, model: &Model, rule: Rule) -> Option<Bare> {
    let (key, states) = (graph.narrowest(rule.key, rule.order).0, graph.states(rule.best));
    let mut changes = model.changes.iter().filter(|change| graph.states(change.after) & states != 0);
    let (&Change { home: Home::Phi(phi), before, after }, None) = (changes.next()?, changes.next()) else {
        return None;
    };
    let is_known = |id: Id| id == key || id == before || matches!(graph.node(id), Node::Apply(..) | Node::Invariant(_));
    let follows = graph.cone_where([after], |id| id != key).into_iter().all(is_known);
    (rule.order == Order::Float && rule.best == before && follows).then_some(Bare { phi, before, after })
}

/// A minimum and a maximum with an `else` between them.
fn derive_exclusive(graph: &mut Graph, model: &Model) -> Option<(Scan, Model)> {
    // LLVM may have found that the sign makes no difference to one of the two.
    let mut model = model.clone();
    if rules(graph, &whole(&model)).iter().any(|rule| rule.order == Order::Signed) {
        model.map(|all| graph.respell(all, Order::Signed));
    }
    let mut rules = rules(graph, &whole(&model));
    rules.retain(|rule| rule.tie == Tie::First);
    let mut pairs = rules.iter().flat_map(|&first| rules.iter().map(move |&second| [first, second]));
    pairs.find_map(|pair| {
        let separated = separate(graph, &model, pair[0], pair[1])?;
        let (scan, regular) = derive_independent(graph, &separated)?;
        let side = |rule: Rule| (rule.key, rule.best, rule.order, rule.extreme);
        let moves_outwards =
            |&rule: &Rule| scan.recurrences.iter().any(|recurrence| side(recurrence.rule) == side(rule));
        pair.iter().all(moves_outwards).then_some((scan, regular))
    })
}

fn whole(model: &Model) -> Part {
    let (befores, afters) = model.changes.iter().map(|change| (change.before, change.after)).unzip();
    Part { befores, afters, event: Graph::FALSE }
}

fn derive_independent(graph: &mut Graph, model: &Model) -> Option<(Scan, Model)> {
    // Conditional stores to elements are rare events, which the screen resumes from faster.
    if model.changes.iter().any(|change| matches!(change.home, Home::Element(_))) {
        return None;
    }
    if model.rereads_element || model.committed().any(|value| graph.states(value) != 0) {
        return None;
    }
    let stateless: Vec<Id> = model.events().filter(|&event| graph.states(event) == 0).collect();
    let mut scan = Scan { recurrences: Vec::new(), hazard: graph.any(stateless), shortlist: None };
    for states in components(graph, model) {
        let changes = model.changes.iter().filter(|change| graph.states(change.before) & states != 0);
        let (befores, afters) = changes.map(|change| (change.before, change.after)).unzip();
        let events: Vec<Id> = model.events().filter(|&event| graph.states(event) & states != 0).collect();
        let part = Part { befores, afters, event: graph.any(events) };
        let recurrence = rules(graph, &part).into_iter().find_map(|rule| follows(graph, model, &part, rule))?;
        scan.hazard = graph.or(scan.hazard, recurrence.hazard);
        scan.recurrences.push(recurrence);
    }
    scan.hazard = graph.normalize(scan.hazard).ok().filter(|&hazard| hazard != Graph::TRUE)?;

    // Conditions that load are tested after the loads, so they cannot vouch for one.
    let facts: Vec<Fact> = scan.regular().filter(|fact| !model.loads(graph, fact.condition)).collect();
    let mut regular = model.clone();
    regular.assume_for_reads(graph, &facts);
    normalize_accesses(graph, &mut regular).ok()?;
    regular
        .assumptions
        .extend(scan.recurrences.iter().flat_map(|recurrence| &recurrence.bounds).copied().map(Assumption::Bound));
    ((1..=MOST_RECURRENCES).contains(&scan.recurrences.len()) && replays_safely(graph, &regular, &scan))
        .then_some((scan, regular))
}

/// For a screened loop with a tie-break, the recurrence of its first key. Where updates are dense, as on sorted data,
/// a scan for that key skips to the first iteration that has the best one.
pub fn derive_lead(graph: &mut Graph, model: &Model, loud: Id) -> Option<Scan> {
    let is_pure =
        model.events().next().is_none() && model.writes.is_empty() && model.traps.is_empty() && !model.commits();
    if !is_pure || model.unroll > 1 || !graph.rows.is_empty() {
        return None;
    }
    let part = whole(model);
    let mut firsts = rules(graph, &part).into_iter().filter(|rule| rule.tie == Tie::First);
    let recurrence = firsts.find_map(|rule| follows(graph, model, &part, Rule { breaks_ties: true, ..rule }))?;
    // That iteration runs on an older state, so a better key may load through the state only what every key does.
    let mut stateful =
        model.reads.iter().filter(|read| graph.states(read.address) != 0).collect::<Vec<_>>().into_iter();
    let is_safe = stateful.all(|read| {
        !graph.moves(read.address)
            && (read.when == Graph::TRUE || given(graph, recurrence.rule, Case::Better, read.when) == Graph::FALSE)
    });
    let is_computed = graph.cone([loud, Graph::TRUE]).is_superset(&graph.cone([recurrence.rule.key, recurrence.guard]));
    let is_unconditional = recurrence.hazard == Graph::FALSE && recurrence.regular.is_empty();
    (is_safe && is_computed && is_unconditional).then(|| Scan {
        recurrences: vec![recurrence],
        hazard: Graph::FALSE,
        shortlist: None,
    })
}

/// Groups the carried values that depend on each other, or decide an event together.
fn components(graph: &Graph, model: &Model) -> Vec<States> {
    let changes = model.changes.iter().map(|change| graph.states(change.before) | graph.states(change.after));
    let mut groups: Vec<States> = Vec::new();
    for linked in changes.chain(model.events().map(|event| graph.states(event))).filter(|&linked| linked != 0) {
        let joined = groups.extract_if(.., |group| *group & linked != 0).fold(linked, |all, group| all | group);
        groups.push(joined);
    }
    groups
}

/// Every rule that a compare in `part` suggests.
fn rules(graph: &Graph, part: &Part) -> Vec<Rule> {
    let mut sides = Vec::new();
    for (order, outcomes, left, right) in
        graph.cone(part.afters.iter().copied()).into_iter().filter_map(|id| graph.as_compare(id))
    {
        for (key, best) in [(left, right), (right, left)] {
            let is_pure = graph.moves(key) && graph.states(key) == 0 && !graph.moves(best) && graph.states(best) != 0;
            let side = (key, best, if order == Order::Either { Order::Unsigned } else { order });
            if is_pure && outcomes.is_ordering() && graph.ty(key).is_lane() && !sides.contains(&side) {
                sides.push(side);
            }
        }
    }
    let ways =
        [(Extreme::Min, Tie::First), (Extreme::Max, Tie::First), (Extreme::Min, Tie::Last), (Extreme::Max, Tie::Last)];
    let sides = sides.into_iter().take(MOST_RECURRENCES);
    sides
        .flat_map(|(key, best, order)| {
            ways.map(|(extreme, tie)| Rule { key, best, order, extreme, tie, breaks_ties: false })
        })
        .collect()
}

/// A winner is replayed on an older state than the original gave it. Whether nothing can then trap that did not.
fn replays_safely(graph: &Graph, model: &Model, scan: &Scan) -> bool {
    let bests = graph.cone(
        scan.recurrences.iter().map(|recurrence| recurrence.rule.best).chain(scan.regular().map(|fact| fact.condition)),
    );
    // With one winner at a time, what runs on a win ran in the original too. Otherwise a loser may seem to win.
    let is_exact = |recurrence: &Recurrence| graph.rows.is_empty() || recurrence.rule.order != Order::Float;
    let only_winners = matches!(&scan.recurrences[..], [only] if is_exact(only)) && model.unroll == 1;
    let runs_as_before = |when: Id| only_winners || graph.states(when) == 0;
    let reads_safely = model.reads.iter().all(|read| match graph.states(read.address) {
        0 => runs_as_before(read.when),
        _ => bests.contains(&read.value) && model.fills.is_empty() && runs_as_before(read.when),
    });
    reads_safely && model.traps.iter().all(|trap| graph.states(trap.operation) == 0 && runs_as_before(trap.when))
}
