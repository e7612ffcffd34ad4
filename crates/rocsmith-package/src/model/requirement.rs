//! An entry of a recipe's `depends`, as the range of versions that a package accepts.

use rocsmith_recipe::Dependency;
use semver::{Comparator, Op, VersionReq};

use super::Model;

/// Accepts the version that was built against, and later ones up to the recipe's limit.
#[derive(Debug, Clone)]
pub(crate) struct Requirement<'a> {
    pub on: &'a Model<'a>,
    /// The first release that is refused, with its pre-releases: dotted numbers.
    pub below: Option<String>,
    /// Needed only while building.
    pub is_tool: bool,
}

impl<'a> Requirement<'a> {
    pub fn new(on: &'a Model<'a>, written: &Dependency) -> Self {
        Requirement { on, below: first_refused(&written.requirement), is_tool: written.is_tool }
    }
}

fn first_refused(written: &VersionReq) -> Option<String> {
    let mut numbers = written.comparators.iter().filter_map(limit).min()?;
    // Package managers sort `7` before `7.0`.
    while let [_, .., 0] = numbers[..] {
        numbers.pop();
    }
    Some(numbers.iter().map(u64::to_string).collect::<Vec<_>>().join("."))
}

fn limit(comparator: &Comparator) -> Option<Vec<u64>> {
    let mut numbers: Vec<u64> = [Some(comparator.major), comparator.minor, comparator.patch]
        .into_iter()
        .flatten()
        .collect();
    let last = numbers.len() - 1;
    let fixed = match comparator.op {
        Op::Less => return Some(numbers),
        Op::Exact | Op::LessEq | Op::Wildcard => last,
        Op::Tilde => last.min(1),
        Op::Caret => numbers.iter().position(|&number| number != 0).unwrap_or(last),
        _ => return None,
    };
    numbers.truncate(fixed + 1);
    numbers[fixed] = numbers[fixed].saturating_add(1);
    Some(numbers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_first_release_that_a_recipe_refuses() {
        let cases = [
            ("*", None),
            (">= 6.4", None),
            (">= 6.4, < 7.0.0", Some("7")),
            ("<= 6.4", Some("6.5")),
            ("= 6.4.3", Some("6.4.4")),
            ("~6.4.3", Some("6.5")),
            ("^6.4, < 6.10", Some("6.10")),
            ("^0.2.1", Some("0.3")),
            ("6.*", Some("7")),
        ];
        for (written, refused) in cases {
            assert_eq!(first_refused(&written.parse().unwrap()).as_deref(), refused, "{written}");
        }
    }
}
