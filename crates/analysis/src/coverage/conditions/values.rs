//! The values that comparisons with constants leave to a variable.

use std::collections::BTreeSet;

/// A named constant stands for itself, and is taken to differ from every other.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Constant {
    Number(i128),
    Name(String),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Values {
    least: Option<i128>,
    most: Option<i128>,
    one_of: Option<BTreeSet<Constant>>,
    none_of: BTreeSet<Constant>,
}

impl Values {
    pub fn one_of(constants: impl IntoIterator<Item = Constant>) -> Self {
        Self { one_of: Some(constants.into_iter().collect()), ..Self::default() }
    }

    pub fn none_of(constants: impl IntoIterator<Item = Constant>) -> Self {
        Self { none_of: constants.into_iter().collect(), ..Self::default() }
    }

    /// The values for which a comparison with `constant` is true, and those for which it is false.
    pub fn split_by(operator: &str, constant: Constant) -> Option<[Self; 2]> {
        let below = |bound: i128| {
            [
                Self { most: Some(bound - 1), ..Self::default() },
                Self { least: Some(bound), ..Self::default() },
            ]
        };
        let swapped = |[one, other]: [Self; 2]| [other, one];
        Some(match (operator, constant) {
            ("==", constant) => [Self::one_of([constant.clone()]), Self::none_of([constant])],
            ("!=", constant) => swapped(Self::split_by("==", constant)?),
            ("<", Constant::Number(number)) => below(number),
            ("<=", Constant::Number(number)) => below(number + 1),
            (">", Constant::Number(number)) => swapped(below(number + 1)),
            (">=", Constant::Number(number)) => swapped(below(number)),
            _ => return None,
        })
    }

    /// Keeps the values that `other` has too, and returns whether any is left.
    pub fn narrow(&mut self, other: &Self) -> bool {
        self.least = self.least.max(other.least);
        self.most = self.most.into_iter().chain(other.most).min();
        self.none_of.extend(other.none_of.iter().cloned());
        self.one_of = match (self.one_of.take(), &other.one_of) {
            (Some(own), Some(other)) => Some(&own & other),
            (own, other) => own.or(other.clone()),
        };
        let allows = |constant: &Constant| {
            let is_in_range = |&it: &i128| {
                self.least.is_none_or(|least| it >= least)
                    && self.most.is_none_or(|most| it <= most)
            };
            !self.none_of.contains(constant)
                && !matches!(constant, Constant::Number(it) if !is_in_range(it))
        };
        match (&self.one_of, self.least.zip(self.most)) {
            (Some(constants), _) => constants.iter().any(allows),
            (None, Some((least, most))) => (least..=most).any(|it| allows(&Constant::Number(it))),
            (None, None) => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn narrowing_agrees_with_trying_each_value() {
        type Holds = fn(&i128, &i128) -> bool;
        let operators: [(&str, Holds); 6] = [
            ("==", i128::eq),
            ("!=", i128::ne),
            ("<", i128::lt),
            ("<=", i128::le),
            (">", i128::gt),
            (">=", i128::ge),
        ];
        let tests = Vec::from_iter(operators.iter().flat_map(|&operator| {
            (0..3)
                .flat_map(move |constant| [(operator, constant, true), (operator, constant, false)])
        }));
        let all = tests.len();
        for choice in 0..all.pow(3) {
            let chosen = [choice % all, choice / all % all, choice / all / all].map(|it| tests[it]);
            let mut values = Values::default();
            let is_left = chosen.iter().all(|&((operator, _), constant, truth)| {
                values.narrow(
                    &Values::split_by(operator, Constant::Number(constant)).unwrap()
                        [usize::from(!truth)],
                )
            });
            let fits = |value| {
                chosen
                    .iter()
                    .all(|&((_, holds), constant, truth)| holds(&value, &constant) == truth)
            };
            assert_eq!(is_left, (-5..8).any(fits), "{choice}");
        }
    }
}
