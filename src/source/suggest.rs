//! The nearest known spelling of a word.

/// The closest candidate, if it is close enough to be a slip of the hand. Letter case costs nothing.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_ascii_lowercase();
    let mut allowed = (word.len() / 3).clamp(1, 6);
    let mut best = None;
    for candidate in candidates {
        if candidate.len().abs_diff(word.len()) > allowed {
            continue;
        }
        let lower = candidate.to_ascii_lowercase();
        let shared = word.chars().zip(lower.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
        match strsim::osa_distance(&word[shared..], &lower[shared..]) {
            0 => return Some(candidate),
            distance if distance <= allowed => (best, allowed) = (Some(candidate), distance - 1),
            _ => {}
        }
    }
    best
}

/// Help for an unknown word: the nearest candidate, else the whole list.
pub fn did_you_mean(word: &str, candidates: &[&str]) -> String {
    match nearest(word, candidates.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None if candidates.is_empty() => "there are none to choose from".into(),
        None => format!("use one of: {}", candidates.join(", ")),
    }
}
