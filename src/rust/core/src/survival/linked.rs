//! Which rows a likelihood compares, directly or through others.

use std::ops::Range;

/// The group of a row that is compared with none.
pub const UNCOMPARED: u32 = u32::MAX;

/// By row: its group, when rows are compared at each of `moments` that their `spans` share.
pub fn linked_groups(spans: &[Range<u32>], moments: usize) -> Vec<u32> {
    let mut reach = vec![0; moments];
    for span in spans.iter().filter(|span| !span.is_empty()) {
        reach[span.start as usize] = span.end.max(reach[span.start as usize]);
    }
    let (mut groups, mut furthest) = (0, 0);
    let group_at = |(end, moment): (u32, u32)| {
        groups += u32::from(moment >= furthest);
        furthest = end.max(furthest);
        groups - 1
    };
    let by_moment: Vec<u32> = reach.into_iter().zip(0..).map(group_at).collect();
    let group = |span: &Range<u32>| match span.is_empty() {
        true => UNCOMPARED,
        false => by_moment[span.start as usize],
    };
    spans.iter().map(group).collect()
}
