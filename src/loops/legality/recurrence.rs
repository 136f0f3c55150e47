//! Proves that part of the state is a min or max *recurrence*: "take this iteration if its key beats the best".
//!
//! The iteration is rebuilt once for each way in which the key can compare with the best, and for each truth of the
//! conditions that do not depend on the state. It is a recurrence if in every such case:
//!
//! - a worse key changes nothing;
//! - a better key either changes nothing (the guard is false) or *wins*: the new state depends on the iteration
//!   alone, and its best is the key;
//! - a tie always changes nothing, or always does what a better key does.
//!
//! Then the state after a run of iterations is that after any subsequence that holds the winner. A case with an exit
//! or an effect, or a NaN that changes something, is a *hazard*: the run must end in front of it.
//!
//! Conditions on the state alone, such as a first-time flag, are taken to have the truth that a win leaves them with.
//! Such a state is *regular*, which the rewritten loop tests.

use crate::llvm::Value;
use crate::loops::graph::{Bound, Fact, Graph, Id};
use crate::loops::model::{Model, as_bound};
use crate::vector::{Extreme, Order, Outcomes, Tie};

/// The most conditions on the state alone.
const MOST_STATE_ATOMS: usize = 3;

/// What is compared, and how.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    /// The iteration's side, which does not depend on the state.
    pub key: Id,
    /// The state's side, which does not depend on the iteration.
    pub best: Id,
    pub order: Order,
    /// The end of the order that wins.
    pub extreme: Extreme,
    /// Which of equal keys wins.
    pub tie: Tie,
    /// Whether a tie may do anything that keeps the best, as a tie-break does. Then the first of the best keys is
    /// not the winner, but nothing in front of it matters.
    pub breaks_ties: bool,
}

/// A proved recurrence.
#[derive(Clone, Debug)]
pub struct Recurrence {
    /// What is compared, and how.
    pub rule: Rule,
    /// When an iteration takes part.
    pub guard: Id,
    /// When the order cannot judge an iteration.
    pub hazard: Id,
    /// The conditions on the state, with the truth that each is taken to have.
    pub regular: Vec<Fact>,
    /// What must hold of the counters for a win to leave a regular state.
    pub bounds: Vec<Bound>,
    /// Its state, if that follows from the keys alone.
    pub bare: Option<Bare>,
}

/// A float in a phi whose next value is computed from itself and the key, and from nothing else that is loaded.
#[derive(Clone, Copy, Debug)]
pub struct Bare {
    pub phi: Value,
    pub before: Id,
    pub after: Id,
}

/// The part of the model that a recurrence must account for.
pub struct Part {
    /// The carried values as the iteration finds them.
    pub befores: Vec<Id>,
    /// The same as it leaves them.
    pub afters: Vec<Id>,
    /// When it exits or has an effect, so far as that depends on them.
    pub event: Id,
}

/// How a key compares with the best.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Case {
    Better,
    Tied,
    Worse,
    KeyIsNan,
    BestIsNan,
    BothAreNan,
}

const CASES: [Case; 6] = [Case::Better, Case::Tied, Case::Worse, Case::KeyIsNan, Case::BestIsNan, Case::BothAreNan];

/// The iteration in one case.
#[derive(Clone, Copy)]
struct Effect<'r> {
    befores: &'r [Id],
    afters: &'r [Id],
    event: Id,
    key: Id,
}

impl<'r> Effect<'r> {
    fn all(roots: &'r [Id], width: usize) -> Vec<Self> {
        let one = |row: &'r [Id]| Self {
            befores: &row[..width],
            afters: &row[width..2 * width],
            event: row[2 * width],
            key: row[2 * width + 1],
        };
        roots.chunks(2 * width + 2).map(one).collect()
    }

    fn keeps_state(self) -> bool {
        self.befores == self.afters
    }

    fn is_quiet(self) -> bool {
        self.keeps_state() && self.event == Graph::FALSE
    }
}

/// The part's expressions, given how the key compares with the best.
fn in_case(graph: &mut Graph, part: &Part, rule: Rule, case: Case) -> Vec<Id> {
    let Rule { key, best, order, .. } = rule;
    let outcome = match case {
        Case::Better => rule.extreme.better(),
        Case::Tied => Outcomes::EQUAL,
        Case::Worse => rule.extreme.better().swapped(),
        _ => Outcomes::UNORDERED,
    };
    let nans = [
        (key, matches!(case, Case::KeyIsNan | Case::BothAreNan)),
        (best, matches!(case, Case::BestIsNan | Case::BothAreNan)),
    ];
    let roots = [&part.befores[..], &part.afters, &[part.event, key]].concat();
    let decided = graph.rewrite(&roots, |graph, id| {
        let (used, outcomes, left, right) = graph.as_compare(id)?;
        let is_nan = |float: Id| {
            nans.iter()
                .find(|nan| used == Order::Float && graph.nan_source(nan.0) == graph.nan_source(float))
                .map(|nan| nan.1)
        };
        if outcomes == Outcomes::UNORDERED {
            return is_nan(left).map(Graph::truth);
        }
        if is_nan(left) == Some(true) || is_nan(right) == Some(true) {
            return Some(Graph::FALSE);
        }
        let outcomes = if (left, right) == (key, best) {
            Some(outcomes)
        } else {
            ((left, right) == (best, key)).then(|| outcomes.swapped())
        };
        outcomes
            .filter(|_| used == order || used == Order::Either)
            .map(|outcomes| Graph::truth(outcomes.contains(outcome)))
    });
    // Equal integers are the same bits. Equal floats may be zeros of either sign.
    if case == Case::Tied && order != Order::Float { graph.substitute(&decided, &[(best, key)]) } else { decided }
}

/// `expression`, given how the key compares with the best.
pub fn given(graph: &mut Graph, rule: Rule, case: Case, expression: Id) -> Id {
    in_case(graph, &Part { befores: Vec::new(), afters: Vec::new(), event: expression }, rule, case)[0]
}

/// The conditions that steer the state in `roots`.
fn steering_atoms(graph: &Graph, roots: &[Id]) -> impl Iterator<Item = Id> + use<> {
    let stateful = roots.iter().copied().filter(|&root| graph.states(root) != 0 || graph.ty(root).is_bool());
    let nodes = graph.cone_where(stateful, |id| graph.states(id) != 0);
    graph.atoms(nodes.into_iter().filter(|&id| graph.ty(id).is_bool())).into_iter()
}

/// A carried value other than the best, and the constant that `fact` says it is.
fn known_value(graph: &Graph, part: &Part, rule: Rule, Fact { condition: atom, holds }: Fact) -> Option<(Id, Id)> {
    let (order, outcomes, left, right) = graph.as_compare(atom)?;
    let (state, constant) = if graph.as_constant(left).is_some() { (right, left) } else { (left, right) };
    let is_equal =
        holds && outcomes == Outcomes::EQUAL && order != Order::Float && graph.as_constant(constant).is_some();
    let is_flag = part.befores.contains(&state) && graph.states(state) & graph.states(rule.best) == 0;
    (is_equal && is_flag).then_some((state, constant))
}

/// Proves that `part` follows `rule`.
pub fn follows(graph: &mut Graph, model: &Model, part: &Part, rule: Rule) -> Option<Recurrence> {
    let cases = if rule.order == Order::Float { &CASES[..] } else { &CASES[..3] };
    let roots: Vec<Id> = cases.iter().flat_map(|&case| in_case(graph, part, rule, case)).collect();
    let ordinary = &roots[..roots.len() / cases.len() * cases.len().min(4)];
    let atoms: Vec<Id> =
        steering_atoms(graph, ordinary).filter(|&atom| graph.states(atom) != 0 && !graph.moves(atom)).collect();
    if atoms.len() > MOST_STATE_ATOMS {
        return None;
    }
    (0..1u32 << atoms.len()).find_map(|truths| {
        let regular: Vec<Fact> = atoms.iter().enumerate().map(|(bit, &atom)| atom.is(truths >> bit & 1 == 1)).collect();
        let known: Vec<(Id, Id)> = regular.iter().filter_map(|&fact| known_value(graph, part, rule, fact)).collect();
        let roots = graph.assume(&roots, &regular);
        let roots = if known.is_empty() { roots } else { graph.substitute(&roots, &known) };
        let mut judge = Judge { model, part, rule, regular, bounds: Vec::new() };
        let pick = |graph: &Graph, roots: &[Id]| steering_atoms(graph, roots).find(|&atom| graph.states(atom) == 0);
        let answers = graph.split(&roots, &pick, &mut |graph, roots| judge.judge(graph, roots)).ok()??;
        let [guard, hazard, nan_loses, nan_stays] = [0, 1, 2, 3].map(|index| graph.normalize(answers[index]).ok());
        let Judge { mut regular, bounds, .. } = judge;
        if nan_loses? != Graph::TRUE && nan_stays? != Graph::TRUE {
            regular.push(graph.is_nan(rule.best).is(false));
        }
        (!graph.implies(guard?, hazard?)).then_some(Recurrence {
            rule,
            guard: guard?,
            hazard: hazard?,
            regular,
            bounds,
            bare: None,
        })
    })
}

struct Judge<'p> {
    model: &'p Model,
    part: &'p Part,
    rule: Rule,
    regular: Vec<Fact>,
    bounds: Vec<Bound>,
}

impl Judge<'_> {
    /// For one truth of every state-free condition: the guard, the hazard, whether a NaN as the best loses to every
    /// key, and whether it beats every key. In either of the last two cases it needs no test.
    fn judge(&mut self, graph: &mut Graph, roots: &[Id]) -> Option<Vec<Id>> {
        let effects = Effect::all(roots, self.part.befores.len());
        let [better, tied, worse] = [effects[0], effects[1], effects[2]];
        if [better, tied, worse].iter().any(|effect| effect.event != Graph::FALSE) {
            // No hazard is ever inside a run, so any guard will do. True is the cheapest.
            return Some(vec![Graph::TRUE; 4]);
        }
        let wins = !better.keeps_state();
        let tie_agrees = match (wins, self.rule.tie) {
            (true, _) if self.rule.breaks_ties => self.keeps_best(graph, tied),
            (true, Tie::Last) => tied.afters == better.afters,
            _ => tied.keeps_state(),
        };
        if !worse.keeps_state() || !tie_agrees {
            return None;
        }
        let mut hazard = if wins { self.irregularity_after_win(graph, better)? } else { Graph::FALSE };
        let (mut nan_loses, mut nan_stays) = (true, true);
        if let [_, _, _, key_is_nan, best_is_nan, both_are_nan] = effects[..] {
            let nan_keys_agree = !key_is_nan.is_quiet() || both_are_nan.is_quiet();
            if !key_is_nan.is_quiet() {
                let is_nan = graph.is_nan(self.rule.key);
                hazard = graph.or(hazard, is_nan);
            }
            nan_loses = nan_keys_agree && best_is_nan.event == Graph::FALSE && best_is_nan.afters == better.afters;
            nan_stays = nan_keys_agree && best_is_nan.is_quiet();
        }
        Some(vec![Graph::truth(wins), hazard, Graph::truth(nan_loses), Graph::truth(nan_stays)])
    }

    /// `expression` on the state that `effect` leaves.
    fn after(&self, graph: &mut Graph, effect: Effect, expression: Id) -> Id {
        let state: Vec<(Id, Id)> = self.part.befores.iter().copied().zip(effect.afters.iter().copied()).collect();
        graph.substitute(&[expression], &state)[0]
    }

    /// Whether the best after a tie is the best or the key, whatever breaks the tie.
    fn keeps_best(&self, graph: &mut Graph, tied: Effect) -> bool {
        let is_kept = |best: Id| best == self.rule.best || best == self.rule.key;
        let pick = |graph: &Graph, best: &[Id]| {
            graph.cone([best[0]]).into_iter().find(|&id| !is_kept(best[0]) && graph.is_atom(id))
        };
        let best = self.after(graph, tied, self.rule.best);
        matches!(graph.split(&[best], &pick, &mut |_, best| is_kept(best[0]).then(Vec::new)), Ok(Some(_)))
    }

    /// If `effect` is a win, when it leaves a state that is not regular.
    fn irregularity_after_win(&mut self, graph: &mut Graph, effect: Effect) -> Option<Id> {
        if effect.afters.iter().any(|&after| graph.states(after) != 0) {
            return None;
        }
        let new_best = self.after(graph, effect, self.rule.best);
        if new_best != effect.key && new_best != self.rule.key {
            return None;
        }
        let mut irregular = Graph::FALSE;
        for &Fact { condition: atom, holds } in &self.regular {
            let after_win = self.after(graph, effect, atom);
            let wrong = graph.equals(after_win, !holds);
            match as_bound(graph, self.model, after_win, holds) {
                Some(bound) => self.bounds.extend((!self.bounds.contains(&bound)).then_some(bound)),
                None => irregular = graph.or(irregular, wrong),
            }
        }
        (irregular != Graph::TRUE).then_some(irregular)
    }
}
