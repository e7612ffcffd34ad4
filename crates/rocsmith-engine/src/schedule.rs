//! Runs work side by side, each piece once those that it needs are done.

use std::sync::mpsc;

use rocsmith_cc::Budget;
use rocsmith_diagnostic::{Error, Result};
use rocsmith_store::Key;

pub(crate) struct Node {
    /// The positions of earlier nodes.
    pub(crate) needs: Vec<usize>,
    /// Nodes with the same build folder run one after another, in their order.
    pub(crate) folder: Key,
}

#[derive(Clone)]
pub(crate) enum Outcome<T> {
    Done(T),
    Failed(Error),
    /// It never started, because the node at this position failed.
    Blocked(usize),
}

pub(crate) struct Schedule<'a> {
    pub(crate) nodes: Vec<Node>,
    pub(crate) at_once: usize,
    pub(crate) budget: &'a Budget,
    /// Otherwise a failure blocks all that has not started.
    pub(crate) keeps_going: bool,
}

impl Schedule<'_> {
    /// `work` is given a node's position, and the results of those that it needs.
    pub(crate) fn run<T: Clone + Send>(
        &self,
        work: impl Fn(usize, Vec<T>) -> Result<T> + Sync,
    ) -> Vec<Outcome<T>> {
        let mut outcomes: Vec<Option<Outcome<T>>> = vec![None; self.nodes.len()];
        let (mut waiting, mut running) = (Vec::from_iter(0..self.nodes.len()), Vec::<usize>::new());
        let ((sender, results), work) = (mpsc::channel(), &work);
        std::thread::scope(|scope| {
            loop {
                let mut position = 0;
                while running.len() < self.at_once && position < waiting.len() {
                    let (index, sender) = (waiting[position], sender.clone());
                    let node = &self.nodes[index];
                    if node.needs.iter().any(|&needed| outcomes[needed].is_none())
                        || running.iter().any(|&other| self.nodes[other].folder == node.folder)
                    {
                        position += 1;
                        continue;
                    }
                    waiting.remove(position);
                    match results_of(&node.needs, &outcomes) {
                        Err(cause) => outcomes[index] = Some(Outcome::Blocked(cause)),
                        Ok(needed) => {
                            running.push(index);
                            let work = std::panic::AssertUnwindSafe(move || work(index, needed));
                            scope.spawn(move || {
                                drop(sender.send((index, std::panic::catch_unwind(work))))
                            });
                        }
                    }
                }
                self.budget.set_builds(running.len());
                let Some((index, result)) = running.first().and_then(|_| results.recv().ok())
                else {
                    break;
                };
                running.retain(|&other| other != index);
                let result = result.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                if result.is_err() && !self.keeps_going {
                    waiting.drain(..).for_each(|it| outcomes[it] = Some(Outcome::Blocked(index)));
                }
                outcomes[index] = Some(result.map_or_else(Outcome::Failed, Outcome::Done));
            }
        });
        outcomes.into_iter().flatten().collect()
    }
}

/// Or else the position of the node whose failure is in the way.
fn results_of<T: Clone>(needs: &[usize], outcomes: &[Option<Outcome<T>>]) -> Result<Vec<T>, usize> {
    let result = |&needed: &usize| match &outcomes[needed] {
        Some(Outcome::Done(result)) => Ok(result.clone()),
        Some(Outcome::Blocked(cause)) => Err(*cause),
        _ => Err(needed),
    };
    needs.iter().map(result).collect()
}

#[cfg(test)]
mod tests {
    use rocsmith_store::Inputs;

    use super::*;

    #[test]
    fn a_failure_blocks_what_needs_it_and_without_keeps_going_all_the_rest() {
        let run = |keeps_going| {
            let needs = [vec![], vec![0], vec![1], vec![], vec![3]];
            let nodes = needs.map(|needs| Node { needs, folder: Inputs::default().key() }).into();
            let schedule =
                Schedule { nodes, at_once: 4, budget: &Budget::new(4, None), keeps_going };
            let work = |index, needed: Vec<usize>| match index {
                0 => Err(Error::failed("no")),
                _ => Ok(index + needed.iter().sum::<usize>()),
            };
            let show = |outcome| match outcome {
                Outcome::Done(sum) => format!("{sum}"),
                Outcome::Failed(error) => error.to_string(),
                Outcome::Blocked(cause) => format!("by {cause}"),
            };
            Vec::from_iter(schedule.run(work).into_iter().map(show))
        };
        assert_eq!(run(true), ["no", "by 0", "by 0", "3", "7"]);
        assert_eq!(run(false), ["no", "by 0", "by 0", "by 0", "by 0"]);
    }
}
