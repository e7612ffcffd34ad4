//! Deals the work out to CI jobs, each of which is one `sweep`.

use std::collections::BTreeSet;

use rocsmith_report::Shard;
use rocsmith_target::{Target, TargetList};

use super::{Times, Verdict};

/// GitHub refuses a larger matrix.
const MOST_JOBS: usize = 256;

/// A component that some job must take.
pub struct Work {
    pub name: String,
    pub verdict: Verdict,
    /// Those that it can be built for.
    pub gpus: TargetList,
    /// Itself and all that it needs, which each job builds for itself.
    pub builds: Vec<String>,
}

#[derive(Debug)]
pub struct Job {
    pub name: String,
    pub verdict: Verdict,
    pub components: Vec<String>,
    pub gpus: TargetList,
    /// The part that it is of the sweep, and all of that sweep's GPUs.
    pub shard: Option<(Shard, TargetList)>,
    /// `None` without recorded times.
    pub seconds: Option<f64>,
}

/// The shards of the sweep, the longest first, then the jobs of the ASIC-independent components.
/// Without `shards`, each GPU has its own.
pub fn jobs(work: &[Work], shards: Option<usize>, times: &Times) -> Vec<Job> {
    let with = |verdict| {
        Vec::from_iter(work.iter().filter(|it| it.verdict == verdict && !it.gpus.is_empty()))
    };
    let (swept, mut waiting) = (with(Verdict::Sweep), with(Verdict::AsicIndependent));
    let job = |name: String, work: &[&Work], gpus: TargetList, shard| Job {
        name,
        verdict: work[0].verdict,
        components: work.iter().map(|it| it.name.clone()).collect(),
        seconds: (!times.is_empty()).then(|| gpus.iter().map(|gpu| cost(work, gpu, times)).sum()),
        gpus,
        shard,
    };

    let mut single = Vec::new();
    while let Some(gpu) = best_single_gpu(&waiting, times) {
        let taken = Vec::from_iter(waiting.extract_if(.., |it| it.gpus.contains(gpu)));
        let name = format!("asic-independent-{}", single.len() + 1);
        single.push(job(name, &taken, TargetList::from_iter([gpu]), None));
    }

    let all: TargetList = swept.iter().flat_map(|it| &it.gpus).collect();
    let room = MOST_JOBS.saturating_sub(single.len());
    let count = shards.unwrap_or(all.len()).min(room).max(1).min(all.len());
    let costs = all.iter().map(|gpu| (gpu, cost(&swept, gpu, times))).collect();
    let shard = |(at, gpus): (usize, Vec<Target>)| {
        let shard = Shard { index: at + 1, count };
        job(
            format!("sweep-{}", shard.index),
            &swept,
            gpus.into_iter().collect(),
            Some((shard, all.clone())),
        )
    };
    balance(costs, count).into_iter().enumerate().map(shard).chain(single).collect()
}

fn cost(work: &[&Work], gpu: Target, times: &Times) -> f64 {
    let work = || work.iter().filter(|it| it.gpus.contains(gpu));
    let builds = BTreeSet::from_iter(work().flat_map(|it| &it.builds));
    let tests = work().map(|it| times.of_tests(&it.name, gpu));
    builds.into_iter().map(|name| times.of_build(name, gpu)).chain(tests).sum()
}

/// The quickest of those that serve the most components.
fn best_single_gpu(work: &[&Work], times: &Times) -> Option<Target> {
    let served = |gpu| work.iter().filter(|it| it.gpus.contains(gpu)).count();
    let gpus: TargetList = work.iter().flat_map(|it| &it.gpus).collect();
    gpus.iter().min_by(|a, b| {
        served(*b).cmp(&served(*a)).then(cost(work, *a, times).total_cmp(&cost(work, *b, times)))
    })
}

/// Each item goes to the lightest bin, the heaviest item first. Then items are traded for as long
/// as that lightens the heaviest bin. Returns the bins, the heaviest first.
fn balance<T: Copy>(mut items: Vec<(T, f64)>, count: usize) -> Vec<Vec<T>> {
    let load = |bin: &Vec<(T, f64)>| bin.iter().map(|(_, cost)| cost).sum::<f64>();
    let mut bins: Vec<Vec<(T, f64)>> = vec![Vec::new(); count];
    items.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    for item in items {
        let lighter = |a: &&mut Vec<_>, b: &&mut Vec<_>| {
            load(a).total_cmp(&load(b)).then(a.len().cmp(&b.len()))
        };
        bins.iter_mut().min_by(lighter).into_iter().for_each(|bin| bin.push(item));
    }
    loop {
        bins.sort_by(|a, b| load(b).total_cmp(&load(a)));
        let Some((heaviest, others)) = bins.split_first_mut() else { break };
        // A gain within the rounding of the sums could be traded back and forth forever.
        let (top, least) = (load(heaviest), load(heaviest) * 1e-6);
        let trade = others.iter_mut().rev().find_map(|other| {
            let room = top - load(other) - least;
            let pairs = (0..heaviest.len()).flat_map(|a| (0..other.len()).map(move |b| (a, b)));
            let gain = |(a, b): &(usize, usize)| heaviest[*a].1 - other[*b].1;
            let pair = pairs.into_iter().find(|pair| gain(pair) > least && gain(pair) < room);
            pair.map(|(a, b)| (a, &mut other[b]))
        });
        let Some((at, lighter)) = trade else { break };
        std::mem::swap(&mut heaviest[at], lighter);
    }
    bins.into_iter().map(|bin| bin.into_iter().map(|(item, _)| item).collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn loads(costs: &[u32], count: usize) -> Vec<u32> {
        let items = costs.iter().map(|cost| (*cost, f64::from(*cost))).collect();
        balance(items, count).iter().map(|bin| bin.iter().sum()).collect()
    }

    #[test]
    fn trading_mends_what_greed_leaves_uneven() {
        assert_eq!(loads(&[3, 3, 2, 2, 2], 2), [6, 6]);
        assert_eq!(loads(&[1, 1, 9, 1], 2), [9, 3]);
        assert_eq!(loads(&[], 0), [0; 0]);
    }

    #[test]
    fn no_shard_is_empty_even_if_the_work_costs_nothing() {
        let bins = balance(vec![('a', 0.0), ('b', 0.0), ('c', 0.0)], 3);
        assert_eq!(bins, [['a'], ['b'], ['c']]);
    }
}
