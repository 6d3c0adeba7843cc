//! Choosing few cases that reject every known-wrong patch.

use std::cmp::Reverse;
use std::collections::BTreeSet;

/// `rejecters` has, for each patch, the positions of the cases that reject it. Gives the one that is chosen for each.
/// The `pinned` are there anyway, and so cost nothing. Among equals the lowest position wins.
pub fn cover(rejecters: &[Vec<usize>], pinned: &[usize]) -> Vec<Option<usize>> {
    let open = |chosen: &[usize]| -> Vec<&Vec<usize>> {
        rejecters
            .iter()
            .filter(|cases| !cases.is_empty() && !cases.iter().any(|it| chosen.contains(it)))
            .collect()
    };
    let mut chosen = pinned.to_vec();
    loop {
        let open = open(&chosen);
        let useful: BTreeSet<usize> = open.iter().copied().flatten().copied().collect();
        let gain = |case: &usize| (open.iter().filter(|cases| cases.contains(case)).count(), Reverse(*case));
        let Some(best) = useful.into_iter().max_by_key(gain) else { break };
        chosen.push(best);
    }
    // An early choice may have been made needless by the later ones.
    for at in (pinned.len()..chosen.len()).rev() {
        if open(&[&chosen[..at], &chosen[at + 1..]].concat()).is_empty() {
            chosen.remove(at);
        }
    }
    rejecters.iter().map(|cases| chosen.iter().copied().find(|it| cases.contains(it))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_patch_is_rejected_and_no_chosen_case_is_needless() {
        let mut rng = fastrand::Rng::with_seed(7);
        for _ in 0..300 {
            let rejecters: Vec<Vec<usize>> =
                (0..rng.usize(..30)).map(|_| (0..20).filter(|_| rng.u8(..6) == 0).collect()).collect();
            let named = cover(&rejecters, &[3]);
            assert!(
                named
                    .iter()
                    .zip(&rejecters)
                    .all(|(it, all)| it.map_or(all.is_empty(), |it| all.contains(&it)))
            );
            let set: BTreeSet<usize> = named.into_iter().flatten().chain([3]).collect();
            for case in set.iter().filter(|it| **it != 3) {
                assert!(rejecters.iter().any(|all| all.iter().filter(|it| set.contains(it)).eq([case])));
            }
        }
    }
}
