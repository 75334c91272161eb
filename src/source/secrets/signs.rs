//! A quick look for a few runs of three letters, which spares nearly all text the search for secrets.

/// This is the Shift-And search. It is built at compile time, which no library's automaton is.
pub struct Signs {
    /// For each byte, a bit for each place at which it stands in a sign.
    places: [u64; 256],
}

const LETTERS: usize = 3;
const FIRST_PLACES: u64 = 0o1_111_111_111_111_111_111_111;
const LAST_PLACES: u64 = FIRST_PLACES << (LETTERS - 1);

impl Signs {
    /// At most 21 signs, with a space between them.
    pub const fn new(signs: &[u8]) -> Self {
        let mut places = [0; 256];
        let mut place = 0;
        while place < signs.len().div_ceil(LETTERS + 1) * LETTERS {
            places[signs[place + place / LETTERS] as usize] |= 1 << place;
            place += 1;
        }
        Self { places }
    }

    /// For signs that are written in lower case.
    pub const fn in_any_case(mut self) -> Self {
        let mut capital = b'A';
        while capital <= b'Z' {
            self.places[capital as usize] = self.places[capital.to_ascii_lowercase() as usize];
            capital += 1;
        }
        self
    }

    pub fn occur_in(&self, text: &str) -> bool {
        // A bit of `matched` says that the text so far ends with a sign's letters up to that place.
        let (mut matched, mut ever_matched) = (0, 0);
        for byte in text.bytes() {
            matched = (matched << 1 | FIRST_PLACES) & self.places[usize::from(byte)];
            ever_matched |= matched;
        }
        ever_matched & LAST_PLACES != 0
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn signs_occur_where_a_plain_search_finds_one(signs in "[abc]{3}( [abc]{3}){0,20}", text in "[abcABé ]{0,12}") {
            let has_one = |text: &str| signs.split(' ').any(|sign| text.contains(sign));
            prop_assert_eq!(Signs::new(signs.as_bytes()).occur_in(&text), has_one(&text));
            prop_assert_eq!(Signs::new(signs.as_bytes()).in_any_case().occur_in(&text), has_one(&text.to_lowercase()));
        }
    }
}
